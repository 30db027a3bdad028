"""One round of the fuzzer on each instruction set, and proof that it can find and shrink a fault."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["GLASSBOX_BUILD"])


class Differential(unittest.TestCase):
    def setUp(self) -> None:
        self.cases = Path(self.enterContext(tempfile.TemporaryDirectory())) / "cases.jsonl"

    def run_program(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, capture_output=True, text=True)

    def fuzz(self, *flags: str) -> subprocess.CompletedProcess[str]:
        return self.run_program(BUILD / "glassbox-fuzz", "--out", self.cases, *flags)

    def test_every_form_agrees_with_the_oracle(self) -> None:
        for isa in ("x86-64", "x86-32", "a64", "a32", "t32"):
            with self.subTest(isa=isa):
                result = self.fuzz("--isa", isa)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
                instructions, faults, crossings, _ = map(int, re.findall(r"\d+", result.stdout))
                self.assertTrue(instructions > 40_000 and faults > 1000 and crossings > 500, result.stdout)

    def test_a_mismatch_becomes_a_small_case_with_the_oracles_result(self) -> None:
        # Without these features LZCNT runs as BSR, and the others are undefined.
        for isa, model, name in (
            ("x86-32", "max,-abm", "lzcnt"),
            ("a64", "cortex-a53", "swp"),
            ("t32", "cortex-a7", "crc32"),
        ):
            with self.subTest(isa=isa):
                self.assertEqual(self.fuzz("--isa", isa, "-cpu", model, "--only", name).returncode, 1)
                (case,) = map(json.loads, self.cases.read_text().splitlines())
                self.assertLessEqual(len(case["initial"]["regs"]) + len(case["initial"]["ram"]), 3, case)
                self.assertTrue(case["final"]["regs"] or "exception" in case["final"], case)
                result = self.run_program(BUILD / "glassbox", "conform", self.cases)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_privileged_arm_cases_agree_with_qemu_and_end_in_many_ways(self) -> None:
        faults = ("translation", "access flag", "permission", "address size", "external on walk")
        shared = ["completed", "call", "illegal state", "breakpoint", "watchpoint", "data alignment"]
        shared += [f"{kind} {fault}" for kind in ("data", "fetch") for fault in faults]
        for isa, own in (
            ("a64-system", ["trap", "step", "PC alignment", "SP alignment"]),
            ("a32-system", ["data domain", "fetch domain", "PAR domain"]),
        ):
            with self.subTest(isa=isa):
                result = self.fuzz("--isa", isa)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
                self.assertRegex(result.stdout, r"\n20000 cases against QEMU .* 0 mismatches\n$")
                for ending in shared + own:
                    self.assertRegex(result.stdout, rf"[:,] {ending} \d")

    def test_a_privileged_arm_mismatch_can_be_repeated_alone(self) -> None:
        # A Cortex-A57 has four more bits of physical address than the oracle's Cortex-A53.
        flags = ("--isa", "a64-system", "-cpu", "cortex-a57", "--only", "translation")
        result = self.fuzz(*flags, "--instructions", "2000")
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        command = re.findall(r"repeat: glassbox-fuzz (.*)", result.stdout)[0]
        alone = self.fuzz(*command.split())
        self.assertRegex(alone.stdout, r"(?s)address size on QEMU.*\n1 cases .* 1 mismatches")

    def test_privileged_arm_cases_fail_without_their_oracle(self) -> None:
        command = [str(BUILD / "glassbox-fuzz"), "--isa", "a32-system"]
        result = subprocess.run(command, env={"PATH": str(self.cases.parent)}, capture_output=True, text=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("cannot run the oracle, qemu-system-arm", result.stderr)

    def test_x86_system_state_agrees_with_bochs(self) -> None:
        result = self.fuzz("--isa", "x86-system")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        rows = re.findall(r"^([a-z-]+) +(\d+) +\d+ +\d+ +(\d+) +0 +(\d+) +(\d+) ", result.stdout, re.M)
        self.assertGreater(len(rows), 20, result.stdout)
        for family, *counts in rows:
            with self.subTest(family=family):
                cases, set_aside, clean, shutdowns = map(int, counts)
                self.assertGreaterEqual(cases, 500)
                self.assertLess(set_aside, cases / 8)
                self.assertLess(shutdowns, cases / 4)
                self.assertTrue(clean > cases / 8 or family == "exception")

    def test_a_privileged_mismatch_becomes_a_case_with_bochs_result(self) -> None:
        # Without this feature INVPCID is undefined.
        flags = ("--isa", "x86-system", "--only", "flags", "--instructions", "200")
        self.assertEqual(self.fuzz(*flags, "-cpu", "max,-invpcid").returncode, 1)
        (case,) = map(json.loads, self.cases.read_text().splitlines())
        self.assertIn("rip", case["final"]["regs"])
        result = self.run_program(BUILD / "glassbox", "conform", self.cases)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_a_missing_bochs_is_an_error(self) -> None:
        folder = self.cases.parent
        (folder / "timeout").symlink_to("/usr/bin/timeout")
        flags = ("--isa", "x86-system", "--instructions", "1")
        result = self.run_program("env", f"PATH={folder}", BUILD / "glassbox-fuzz", *flags)
        self.assertEqual(result.returncode, 2)
        self.assertIn("from the packages bochs and bochs-term", result.stderr)
