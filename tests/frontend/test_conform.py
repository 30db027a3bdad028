"""`glassbox conform` on case files written here."""

import gzip
import json
from pathlib import Path
from typing import Any

from harness import ENGINES, ProgramTest, Result, glassbox

ADD = "2000028b"  # add x0, x1, x2
STORE = "200000f9"  # str x0, [x1]
LOAD = "200040f9"  # ldr x0, [x1]
NOP = "1f2003d5"


def case(code: str = ADD, initial: Any = None, final: Any = None, **others: Any) -> bytes:
    if initial is None and final is None:
        initial, final = {"regs": {"x1": "0xa", "x2": "0x1"}}, {"regs": {"x0": "0xb"}}
    fields = {"name": "a case", "isa": "a64", "code": code, "initial": initial or {}, "final": final or {}}
    return json.dumps(fields | others).encode() + b"\n"


class ConformTest(ProgramTest):
    def conform(self, contents: bytes, *flags: object) -> Result:
        return glassbox("conform", self.save("cases.jsonl", contents), *flags)

    def save_two_skips(self) -> Path:
        (self.folder / "arm").mkdir()
        return self.save("arm/f32_rem.txt", b"00000000 3F800000 00000000 00\n" * 2)

    def assert_counts(
        self, result: Result, status: int, passed: int, failed: int = 0, skipped: int = 0
    ) -> None:
        summary = f"{passed} passed, {failed} failed, {skipped} skipped"
        self.assertEqual(
            (result.returncode, result.stdout.decode().splitlines()[-1]), (status, summary), result
        )


class Conform(ConformTest):
    def test_a_case_counts_once_on_any_engine(self) -> None:
        for engine in (*ENGINES, "both"):
            self.assert_counts(self.conform(case(), "--engine", engine), 0, passed=1)

    def test_a_failure_shows_what_differs(self) -> None:
        result = self.conform(
            case(
                STORE,
                {"regs": {"x0": "0x1234", "x1": "0x20000"}},
                {"regs": {"x0": "0x1", "x1": "0x20000"}, "ram": {"0x20000": "34ff"}},
            )
        )
        self.assert_counts(result, 1, passed=0, failed=1)
        for engine in ENGINES:
            self.assertIn(
                f"{engine}: x0: expected 0x{1:016x}, actual 0x{0x1234:016x}".encode(), result.stdout
            )
            self.assertIn(f"{engine}: ram at 0x20001: expected ff, actual 12".encode(), result.stdout)
        self.assertNotIn(b"x1:", result.stdout)

    def test_only_masked_bits_are_checked(self) -> None:
        for mask, passes in (("0xf0", 1), ("0xf1", 0)):
            result = self.conform(
                case(NOP, {"regs": {"x0": "0x51"}}, {"regs": {"x0": "0x52"}, "mask": {"x0": mask}})
            )
            self.assert_counts(result, 1 - passes, passed=passes, failed=1 - passes)

    def test_code_that_does_not_reach_its_end_fails(self) -> None:
        for code, problem in (
            (NOP + "00000000", b"at 0x10004 raised an exception"),
            (LOAD, b"at 0x10000 raised an exception"),
            ("00000014", b"did not reach the end"),  # b .
        ):
            result = self.conform(case(code, {}, {}) + case())
            self.assert_counts(result, 1, passed=1, failed=1)
            self.assertEqual(result.stdout.count(problem), len(ENGINES))

    def test_a_case_may_expect_an_exception(self) -> None:
        for isa, code, before, number, after in (
            ("a64", NOP + LOAD, {"sp": "0x20"}, "0x24", {"pc": "0x10004", "sp": "0x20"}),
            ("x86-64", "90488b00", {"rax": "0x2fffc"}, "0xe", {"rip": "0x10001", "rax": "0x2fffc"}),
            ("x86-64", "0fae0e", {"rsi": "0x2fe10"}, "0xe", {}),  # fxrstor, with only spare bytes unmapped
            ("x86-64", "0fae06", {"rsi": "0x2fe10"}, "0xe", {}),  # fxsave
            ("x86-32", "40f7f1", {}, "0x0", {"eip": "0x10001", "eax": "0x1"}),  # inc eax; div ecx
        ):
            for expected, passes in ((number, 1), ("0x6", 0)):
                contents = case(code, {"regs": before}, {"regs": after, "exception": expected}, isa=isa)
                self.assert_counts(self.conform(contents), 1 - passes, passed=passes, failed=1 - passes)
        self.assertIn(b"none was raised", self.conform(case(NOP, {}, {"exception": "0x0"})).stdout)

    def test_cases_in_an_array_are_refused_as_that(self) -> None:
        result = self.conform(b"[" + case() + b"]")
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"line 1: a case file has one object on each line", result.stderr)

    def test_a_case_leaves_nothing_behind(self) -> None:
        address = {"x1": "0x2fff8"}
        dirty = case(
            STORE, {"regs": address | {"x0": "0x7", "v3": "0x9", "nzcv": "0xf0000000", "sp": "0x10"}}, {}
        )
        clean = case(LOAD, {"regs": address}, {"regs": {name: "0x0" for name in ("x0", "v3", "nzcv", "sp")}})
        self.assert_counts(self.conform((dirty + clean) * 500), 0, passed=1000)

    def test_files_read_the_same_however_they_were_saved(self) -> None:
        for contents in (
            gzip.compress(case() * 2),
            b"\xef\xbb\xbf" + (case() * 2).replace(b"\n", b"\r\n"),
            (case() * 2).replace(b"\n", b"\r"),
            (b"\xef\xbb\xbf" + case()) * 2,
            b"\n \r\n" + case() + b"\n\n" + case().strip(),
            case(ADD.upper(), {"regs": {"X1": "0XA"}}, {"regs": {"x0": "0x0A"}}) + case("20 00 02 8b"),
        ):
            self.assert_counts(self.conform(contents), 0, passed=2)

    def test_a_crlf_is_one_line_end_wherever_a_read_stops(self) -> None:
        result = self.conform(b" " + b"\r\n" * 100_000 + b"{")
        self.assertIn(b"line 100001: ", result.stderr)

    def test_folders_are_searched(self) -> None:
        self.assertIn(b"no *.jsonl", glassbox("conform", self.folder).stderr)
        (self.folder / "inner").mkdir()
        self.save("inner/a.jsonl.gz", gzip.compress(case()))
        self.save("b.jsonl", case())
        self.save("LICENSE", b"words")
        self.assert_counts(glassbox("conform", self.folder), 0, passed=2)

    def test_aarch32_cases_run_freely_and_stepped(self) -> None:
        initial = {"regs": {"r1": "0xffffffff", "d1": "0x3ff8000000000000"}}
        final = {"regs": {"r0": "0x0", "apsr": "0x60000000", "d0": "0x4008000000000000", "fpscr": "0x0"}}
        for isa, code in (
            ("a32", "010091e2 010b310e 010b211e"),  # adds r0, r1, #1; vaddeq.f64 d0, d1, d1; vmulne.f64 ...
            ("t32", "481c 0cbf 31ee010b 21ee010b"),  # The same, with ite eq.
        ):
            for flags in ((), ("--step",)):
                self.assert_counts(self.conform(case(code, initial, final, isa=isa), *flags), 0, passed=1)
            result = self.conform(case(code, None, final, isa=isa), "--step")
            self.assert_counts(result, 1, passed=0, failed=1)
            self.assertIn(b"conform --step --test 1", result.stdout)

    def test_an_aarch32_exception_leaves_the_state_of_its_instruction(self) -> None:
        # it eq; vldreq s0, [r1], which is not aligned.
        initial = {"regs": {"r1": "0x20002", "apsr": "0x40000000"}}
        final = {"regs": {"r15": "0x10002", "cpsr": "0x40000830"}, "exception": "0x24"}
        self.assert_counts(self.conform(case("08bf 91ed000a", initial, final, isa="t32") * 2), 0, passed=2)

    def test_other_instruction_sets_are_not_selected(self) -> None:
        both = case() + case("00bf", {}, {}, isa="t32")
        self.assert_counts(self.conform(both), 0, passed=2)
        self.assert_counts(self.conform(both, "--isa", "a64"), 0, passed=1)
        self.assert_counts(self.conform(both, "--isa=t32,a32"), 0, passed=1)
        self.assert_counts(self.conform(b""), 1, passed=0)
        self.assertIn(b"no cases that --isa selects", self.conform(both, "--isa", "x86-64").stderr)

    def test_json_has_the_counts(self) -> None:
        name = 'a "name"\n\x1b[31m'
        result = self.conform(
            case() * 3 + case(NOP, name=name), self.save_two_skips(), "--json", self.folder / "out"
        )
        report = json.loads((self.folder / "out").read_text())
        self.assertEqual([report[key] for key in ("passed", "failed", "skipped")], [3, 1, 2])
        self.assertEqual((report["failures"][0]["name"], report["failures"][0]["line"]), (name, 4))
        self.assertNotIn(b"\x1b", result.stdout)

    def test_an_error_names_its_line_and_other_files_still_run(self) -> None:
        good = self.save("good.jsonl", case())
        for line, cause in (
            (b"{oops", "invalid JSON at column 2"),
            (b"[1e999]", "out of range"),
            (b"[" * 400_000 + b"]" * 400_000, "not a JSON object"),
            (b" " * (2 << 20), "longer than the limit"),
            (b'{"name": "x", "isa": "a64"}', '"code" is missing'),
            (case(isa="z80"), '"isa" is "z80"'),
            (case(name=1), '"name" must be a string'),
            (case("123"), "odd number"),
            (case("12g4"), "not a hex digit"),
            (case(""), '"code" must have from 1'),
            (case(final={"regs": {"x99": "0x0"}}), 'unknown register "x99"'),
            (case(final={"regs": {"x0": "10"}}), "starts with 0x"),
            (case(final={"reg": {}}), 'unknown key "reg"'),
            (case(initial={"regs": {"x0": "0x1" + "0" * 16}}), "more than 64 bits"),
            (case(initial={"ram": {"0x2ffff": "0000"}}), "outside RAM"),
            (case(final={"ram": {"0xffff": "00"}}), "outside RAM"),
        ):
            with self.subTest(cause=cause):
                result = self.conform(b"\n" + line, good)
                self.assert_counts(result, 2, passed=1)
                self.assertRegex(
                    result.stderr.decode(), rf'\Aglassbox: .*cases.jsonl": line 2: .*{cause}.*\n\Z'
                )

    def test_unreadable_files_are_errors(self) -> None:
        self.assertIn(b"No such file", glassbox("conform", self.folder / "missing").stderr)
        result = self.conform(gzip.compress(case())[:-9])
        self.assert_counts(result, 2, passed=0)
        self.assertIn(b"truncated gzip", result.stderr)
