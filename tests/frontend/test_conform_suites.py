"""`glassbox conform` on SingleStepTests and TestFloat files, written here from the manuals."""

import gzip
import json
import struct
from dataclasses import dataclass, field

import test_conform
from harness import Result, glassbox

NARROW = "ax bx cx dx cs ss ds es sp bp si di ip flags".split()
WIDE = "cr0 cr3 eax ebx ecx edx esi edi ebp esp cs ds es fs gs ss eip eflags dr6 dr7".split()
CODE = 0x1100  # 0100:0100


def chunk(tag: str, payload: bytes) -> bytes:
    return tag.encode() + struct.pack("<I", len(payload)) + payload


def register_chunk(values: dict[str, int], wide: bool, tags: tuple[str, str] = ("REGS", "RG32")) -> bytes:
    names = WIDE if wide else NARROW
    numbers = [sum(1 << names.index(name) for name in values)] + [
        values[name] for name in names if name in values
    ]
    return chunk(tags[wide], struct.pack(f"<{len(numbers)}{'I' if wide else 'H'}", *numbers))


@dataclass
class Step:
    """One instruction at 0100:0100 that falls through, unless `after` says otherwise."""

    code: str
    before: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    ram: dict[int, int] = field(default_factory=dict)
    written: dict[int, int] = field(default_factory=dict)
    chip: str = "C286"
    vector: int | None = None
    masks: dict[str, int] = field(default_factory=dict)

    def parts(self) -> tuple[bytes, list[tuple[dict[str, int], dict[int, int]]]]:
        code = bytes.fromhex(self.code + ("" if self.chip == "8086" else "f4"))
        names, e = (WIDE, "e") if self.chip == "386E" else (NARROW, "")
        flags = {"8086": 0xF002, "C286": 2, "386E": 0xFFFC0002}[self.chip]
        before = dict.fromkeys(names, 0) | {"cs": 0x100, e + "ip": 0x100, e + "flags": flags} | self.before
        after = {e + "ip": 0x100 + len(code)} | self.after
        return code, [(before, dict(enumerate(code, CODE)) | self.ram), (after, self.written)]

    def moo(self) -> bytes:
        code, states = self.parts()
        wide = self.chip == "386E"
        body = bytes(4) + chunk("NAME", b"\4\0\0\0step") + chunk("BYTS", struct.pack("<I", len(code)) + code)
        for tag, (registers, ram) in zip(("INIT", "FINA"), states):
            entries = struct.pack("<I", len(ram)) + b"".join(
                struct.pack("<IB", *entry) for entry in ram.items()
            )
            masks = register_chunk(self.masks, wide, ("RMSK", "RM32")) if tag == "FINA" else b""
            body += chunk(tag, register_chunk(registers, wide) + chunk("RAM ", entries) + masks)
        if self.vector is not None:
            body += chunk("EXCP", struct.pack("<BI", self.vector, 0))
        return chunk("TEST", body + chunk("CYCL", b"unknown") + chunk("HASH", code.ljust(20, b"\xab")))

    def json(self) -> dict[str, object]:
        code, states = self.parts()
        initial, final = ({"regs": registers, "ram": list(ram.items())} for registers, ram in states)
        return {
            "name": 'a "[step',
            "bytes": list(code),
            "initial": initial,
            "final": final,
            "cycles": [[1, "]"]],
        }


def moo(*steps: Step, common: bytes = b"") -> bytes:
    header = chunk("MOO ", struct.pack("<II4s", 1, len(steps), steps[0].chip.encode()))
    return header + common + b"".join(step.moo() for step in steps)


def as_json(*steps: Step) -> bytes:
    return json.dumps([step.json() for step in steps], indent=1).encode()


INC = Step("40", {"ax": 1}, {"ax": 2})
WRONG_CARRY = Step("40", {"ax": 1}, {"ax": 2, "flags": 3})


class SingleStep(test_conform.ConformTest):
    def run_file(self, contents: bytes, name: str = "40.MOO") -> Result:
        return glassbox("conform", self.save(name, contents))

    def test_each_form_of_each_chip_is_read(self) -> None:
        for step in (
            INC,
            Step("8807", {"ax": 7, "ds": 0xFFFF, "bx": 0x20}, written={0x10: 7}, chip="8086"),
            Step("8807", {"ax": 7, "ds": 0xFFFF, "bx": 0x20}, written={0x100010: 7}),
            Step("f3aa", {"ax": 7, "cx": 2}, {"cx": 0, "di": 2}, written={0: 7, 1: 7}, chip="8086"),
            Step("6640", {"eax": 0x1FFFF}, {"eax": 0x20000, "eflags": 0xFFFC0016}, chip="386E"),
            Step(
                "66676489048b",
                {"eax": 1, "ecx": 2, "fs": 1},
                written={0x18: 1, 0x19: 0, 0x1A: 0, 0x1B: 0},
                chip="386E",
            ),
        ):
            for contents in (moo(step, step), b"\xef\xbb\xbf" + as_json(step, step).replace(b"\n", b"\r\n")):
                for packed in (contents, gzip.compress(contents)):
                    self.assert_counts(self.run_file(packed, "any name"), 0, passed=2)

    def test_whatever_differs_fails(self) -> None:
        for step, problem in (
            (Step("40"), b"ax: expected 0x0000, actual 0x0001"),
            (WRONG_CARRY, b"flags: expected 0x0003, actual 0x0002"),
            (Step("8807", {"ax": 7}, ram={0: 1}), b"ram at 0x0: expected 01, actual 07"),
            (Step("90", written={0: 0}), b"ram at 0x0: expected 00"),
            (Step("6648", after={"eax": 0xFFFF, "eflags": 0x96}, chip="386E"), b"actual 0xffffffff"),
            (Step("d2e0", {"ax": 0x40, "cx": 1}, {"ax": 0x80, "flags": 0x82}), b"flags:"),  # OF is defined.
        ):
            result = self.run_file(moo(INC if step.chip == "C286" else step, step))
            self.assertEqual(result.returncode, 1)
            self.assertIn(problem, result.stdout)
            self.assertIn(b"--test 1", result.stdout)

    def test_masks_come_from_the_test_the_file_and_the_metadata(self) -> None:
        masked = Step("40", {"ax": 1}, {"ax": 2, "flags": 3}, masks={"flags": 0xFFFE})
        self.assert_counts(self.run_file(moo(masked, WRONG_CARRY)), 1, passed=1, failed=1)
        common = register_chunk({"flags": 0xFFFE}, False, ("RMSK", "RM32"))
        self.assert_counts(self.run_file(moo(WRONG_CARRY, common=common)), 0, passed=1)
        for name, metadata in (
            ("80386.csv", b'op,ex,alt_names,f_umask\r\n40,,"a,b",0xFFFE\r\n'),
            ("80386.csv", b"\xef\xbb\xbfOp, Ex, F_umask\r41, , \r40 , , 0xfffe"),
            ("metadata.json", b'{"opcodes": {"40": {"flags-mask": 65534}}}'),
        ):
            path = self.save(name, metadata)
            self.save("40.MOO", moo(WRONG_CARRY))
            self.assert_counts(glassbox("conform", self.folder), 0, passed=1)
            path.unlink()

    def test_a_table_of_masks_that_cannot_be_read_is_an_error(self) -> None:
        for table, cause in (
            (b"op;ex;f_umask\n40;;0xFFFE\n", "with commas between; it lacks op"),
            (b"op,ex\n40,\n", "lacks f_umask"),
            (b"op,ex,f_umask\n40,,none\n", 'line 2: f_umask is "none"'),
        ):
            self.save("80386.csv", table)
            result = self.run_file(moo(INC))
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr.decode())

    def test_the_flags_that_a_fault_pushes_are_masked(self) -> None:
        frame = dict(enumerate((0, 1, 0, 1, 0xD7, 0x08), 0x7FB))
        step = Step(
            "f6f1",
            {"sp": 0x801},
            {"sp": 0x7FB, "cs": 0, "ip": 0x501},
            {0: 0, 1: 5, 2: 0, 3: 0, 0x500: 0xF4},
            frame,
            vector=0,
        )
        self.assert_counts(self.run_file(moo(step)), 0, passed=1)

    def test_rules_and_revocations_are_counted(self) -> None:
        (self.folder / "v1").mkdir()
        self.save("revocation_list.txt", b"\r\n# Bad ones.\r48F4" + b"AB" * 18 + b"\r\n")
        result = self.run_file(moo(INC, Step("f040"), Step("f040"), Step("48")), "v1/40.MOO")
        self.assert_counts(result, 0, passed=1, skipped=3)
        self.assertIn(b"skipped 2: the 80286 allows LOCK", result.stdout)
        self.assertIn(b"skipped 1: revoked", result.stdout)
        self.assert_counts(self.run_file(moo(Step("54", chip="8086"))), 1, passed=0, skipped=1)

    def test_damage_is_an_error_with_a_place(self) -> None:
        whole, text = moo(INC, INC), as_json(INC)
        for name, contents, cause in (
            ("a.MOO", whole[:-5], r"offset \d+: truncated"),
            ("a.MOO", whole[: -len(INC.moo())], "counts 2 tests, and the file has 1"),
            ("a.MOO", b"", "offset 0: not a MOO file"),
            ("a.MOO", whole.replace(b"C286", b"V20 "), 'the CPU "V20"'),
            ("a.MOO", whole[:20] + b"TEST\xff\xff\xff\xff", "offset 20: .*limit"),
            ("a.MOO", whole.replace(b"\4\0\0\0step", b"\5\0\0\0step"), "offset 20: .*too short"),
            ("a.MOO", moo(Step("90", ram={1 << 24: 0})), "outside the 16 MiB"),
            ("a.json", text[:-9], r"line \d+: truncated"),
            ("a.json", text + b"[]", "more after the array"),
            ("a.json", text.replace(b'"bp"', b'"r8"'), 'line 2: unknown register "r8"'),
            ("a.json", text.replace(b'"bp"', b'"si"'), "lacks bp"),
            ("a.json", text.replace(b'"bytes":', b'"bytes"'), "line 4: invalid JSON"),
            ("a.png", b"\x89PNG\r\n", "line 1: .*no other format"),
        ):
            with self.subTest(cause=cause):
                result = glassbox("conform", self.save(name, contents), self.save("good.MOO", whole))
                self.assertEqual(result.returncode, 2)
                self.assertRegex(result.stderr.decode(), rf'\Aglassbox: .*{name}": .*{cause}.*\n\Z')
                self.assertRegex(result.stdout, rb"[23] passed, 0 failed")


class TestFloat(test_conform.ConformTest):
    def run_lines(self, name: str, lines: str, *flags: str) -> Result:
        return glassbox("conform", self.save(f"{name}.txt", lines.encode()), *flags)

    def test_lines_run_as_instructions(self) -> None:
        one = "3FFF8000000000000000"
        for isas, name, line in (
            ("x86-64 x86-32 a64 a32 t32", "f32_div-max", "3F800000 40400000 3EAAAAAB 01"),
            ("x86-64 a64 a32 t32", "f32_div-min", "3f800000 40400000 3eaaaaaa 01"),
            ("x86-64 a64 a32 t32", "f32_le_quiet", "7FC00000 00000000 0 00"),
            ("x86-64 a64 a32 t32", "f32_eq_signaling", "7FC00000 00000000 0 10"),
            ("x86-64 a64 a32 t32", "f32_to_f16-minMag", "7F000000 7BFF 05"),
            ("x86-64", "extF80_rem", f"4000E000000000000000 {one} BFFE8000000000000000 00"),
            ("x86-64", "extF80_add-max-precision32", f"{one} 3F008000000000000000 3FFF8000010000000000 01"),
            ("a64 a32", "f16_mul", "7BFF 4000 7C00 05"),
            ("a64 t32", "f32_to_ui32-near_maxMag", "40200000 00000003 01"),
            ("a64", "f64_to_f32-odd", "3FF0000000000001 3F800001 01"),
        ):
            for isa in isas.split():
                with self.subTest(isa=isa, name=name):
                    wrong_flags = f"{line[:-2]}{int(line[-2:], 16) ^ 8:02X}"
                    result = self.run_lines(name, f"{line}\r\n\n{wrong_flags}", "--isa", isa)
                    self.assert_counts(result, 1, passed=1, failed=1)
                    self.assertIn(f"--isa {isa} --test 3".encode(), result.stdout)

    def test_only_what_has_no_instruction_is_skipped(self) -> None:
        result = self.run_lines("f32_sqrt-near_maxMag", "00000000 00000000 00", "--isa", "a64")
        self.assert_counts(result, 1, passed=0, skipped=1)
        self.assertIn(b"a64 has no instruction for f32_sqrt that rounds near_maxMag", result.stdout)

    def test_a_folder_may_declare_the_instruction_set(self) -> None:
        self.assertIn(b"needs --isa", self.run_lines("i32_to_f32", "00000000 00000000 00").stderr)
        (self.folder / "i32_to_f32.txt").unlink()
        for flavour, default_nan in (("x86", "FFC00000"), ("arm", "7FC00000")):
            (self.folder / flavour).mkdir()
            self.save(f"{flavour}/f32_sqrt.txt", f"BF800000 {default_nan} 10".encode())
        self.assert_counts(glassbox("conform", self.folder), 0, passed=2)
        self.assert_counts(glassbox("conform", self.folder, "--isa", "a64"), 0, passed=1)
        self.assert_counts(glassbox("conform", self.folder, "--isa", "a32"), 1, passed=0)
        self.assert_counts(glassbox("conform", self.folder / "arm", "--isa", "a32"), 0, passed=1)

    def test_a_bad_line_is_an_error(self) -> None:
        for line, cause in (
            ("0000000G 00000000 00", "not a hex digit"),
            ("00000000 00", "3 fields"),
            ("00000000 00000000 0", "2 hex digits"),
        ):
            result = self.run_lines("f32_sqrt", f"00000000 00000000 00\n{line}", "--isa", "a64")
            self.assert_counts(result, 2, passed=1)
            self.assertRegex(result.stderr.decode(), f"line 2: .*{cause}")
