"""Case files that give only assembly or run in a kernel's mode, and the JIT's tiers.

Expected values are from the Intel SDM, volume 3, and the Arm ARM.
"""

import json
import struct
import subprocess
from typing import Any

from harness import GLASSBOX, PATIENCE
from test_conform import ConformTest


def written(isa: str, assembly: str, initial: Any = None, final: Any = None, **others: Any) -> bytes:
    fields = {"name": "a case", "isa": isa, "asm": assembly, "initial": initial or {}, "final": final or {}}
    return json.dumps(fields | others).encode() + b"\n"


def regs(**values: int) -> dict[str, Any]:
    return {"regs": {name: hex(value) for name, value in values.items()}}


class Assembly(ConformTest):
    def test_each_instruction_set_is_assembled(self) -> None:
        for isa, assembly, name in (
            ("x86-64", "mov $40, %eax; add $2, %rax", "rax"),
            ("x86-64", ".intel_syntax noprefix; mov eax, 6; imul eax, eax, 7", "rax"),
            ("x86-32", "mov $41, %eax\ninc %eax", "eax"),
            ("a64", "ldr x0, =0x123456789a; and x0, x0, #0xf; b.al 1f; udf #0; 1: add x0, x0, #32", "x0"),
            ("a32", "mov r0, #21; add r0, r0, r0", "r0"),
            ("t32", "movs r0, #0; it eq; moveq r0, #42", "r0"),
        ):
            for value, passes in ((42, 1), (41, 0)):
                with self.subTest(assembly=assembly, value=value):
                    result = self.conform(written(isa, assembly, final=regs(**{name: value})))
                    self.assert_counts(result, 1 - passes, passed=passes, failed=1 - passes)

    def test_bad_assembly_is_an_error_of_its_line(self) -> None:
        for assembly, cause in (
            ("frobnicate x0", "does not assemble.*unknown mnemonic"),
            ("b nowhere", "does not assemble.*nowhere"),
            ("", "must make from 1"),
            (".space 0x20000", "must make from 1"),
            (".incbin other", 'directive ".incbin"'),
            ("nop; .REPT 1000000000", 'directive ".REPT"'),
        ):
            with self.subTest(assembly=assembly):
                result = self.conform(b"\n" + written("a64", assembly))
                self.assertEqual(result.returncode, 2)
                self.assertRegex(result.stderr.decode(), f"line 2: .*{cause}")

    def test_a_missing_assembler_is_named(self) -> None:
        (self.folder / "sh").symlink_to("/bin/sh")
        command = [str(GLASSBOX), "conform", str(self.save("cases.jsonl", written("a64", "nop")))]
        result = subprocess.run(command, env={"PATH": self.folder}, capture_output=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"needs aarch64-linux-gnu-as", result.stderr)


class Privileged(ConformTest):
    def check(self, isa: str, assembly: str, initial: Any, final: Any, **others: Any) -> None:
        contents = written(isa, assembly, initial, final, privileged=True, **others)
        self.assert_counts(self.conform(contents * 2, "--tier", "all"), 0, passed=2)

    def test_system_registers_can_be_set_and_checked(self) -> None:
        self.check("x86-64", "mov %cr2, %rax; swapgs", regs(cr2=0x1234), regs(rax=0x1234, cpl=0))
        self.check("x86-64", "rdmsr", regs(rcx=0xC0000082, msr_lstar=0x5_0000_0006), regs(rdx=5, rax=6))
        self.check(
            "a64",
            "mrs x0, currentel; mrs x1, tpidr_el1; msr vbar_el1, x1",
            regs(tpidr_el1=0x8800),
            regs(x0=4, x1=0x8800, vbar_el1=0x8800),
        )
        for isa in ("a32", "t32"):
            self.check(isa, "mrs r0, cpsr; and r0, r0, #31", {}, regs(r0=0x13))

    def test_a_case_can_start_in_user_mode(self) -> None:
        self.check("x86-64", "hlt", regs(cpl=3), {"exception": "0xd"})

    def test_an_exception_is_delivered(self) -> None:
        # Vector 3 leads to 1000h:0003h, where the handler reads the pushed IP.
        initial = {"regs": {"sp": "0x8000"}, "ram": {"0xc": struct.pack("<HH", 3, 0x1000).hex()}}
        self.check("x86-16", "int3; hlt; hlt; pop %ax", initial, regs(ax=1, sp=0x7FFC))
        # It comes from EL1 with SP_EL1, and the syndrome holds the immediate.
        final = regs(pc=0x8200, elr_el1=0x10004, esr_el1=0x5600_0007) | {"exception": "0x15"}
        self.check("a64", "svc #7", regs(vbar_el1=0x8000), final)

    def test_a_count_of_steps_ends_a_case(self) -> None:
        self.check("a64", "1: add x0, x0, #1; b 1b", {}, regs(x0=3, pc=0x10004), steps=5)
        result = self.conform(written("x86-64", "hlt", privileged=True, steps=3))
        self.assert_counts(result, 1, passed=0, failed=1)
        self.assertIn(b"halted short of its 3 steps", result.stdout)

    def test_a_case_leaves_no_system_state_behind(self) -> None:
        dirty = written("x86-64", "mov %rax, %dr0; mov %rax, 0x100", regs(rax=0x77), privileged=True)
        clean = written("x86-64", "mov %dr0, %rax; or 0x100, %rax", {}, regs(rax=0), privileged=True)
        self.assert_counts(self.conform(dirty + clean), 0, passed=2)

    def test_its_keys_are_checked(self) -> None:
        for contents, cause in (
            (written("a64", "nop", privileged="yes"), "must be true or false"),
            (written("a64", "nop", privileged=True, steps=0), "must be a number from 1"),
            (written("x86-16", "nop"), '"isa" is "x86-16"'),
            (written("a64", "nop", {"ram": {"0xfffff": "0000"}}, privileged=True), "outside RAM"),
        ):
            self.assertIn(cause, self.conform(contents).stderr.decode())


class Tiers(ConformTest):
    LOOP = "mov x1, #100; 1: bl 2f; subs x1, x1, #1; b.ne 1b; b 3f; 2: add x0, x0, x1; ret; 3: nop"

    def test_a_case_runs_in_each_tier(self) -> None:
        self.assert_counts(self.conform(written("a64", self.LOOP, {}, regs(x0=5050)), "--tier=all"), 0, 1)
        wrong = written("a64", self.LOOP, {}, regs(x0=0))
        output = self.conform(wrong, "--tier=all").stdout.decode()
        for subject in ("interpreter", "jit", "jit, merged tier", "jit, hot tier"):
            self.assertIn(f"{subject}: x0: expected 0x{0:016x}, actual 0x{5050:016x}", output)
        self.assertNotIn(b"merged", self.conform(wrong, "--tier=hot").stdout)

    def test_an_unknown_tier_is_refused(self) -> None:
        self.assert_refused(self.conform(b"", "--tier=cold"), "expected warm, merged, hot or all")
