"""How `glassbox conform` selects tests, and what it reports of them."""

import json
import os
import pty
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import test_conform
from harness import GLASSBOX, execute, glassbox, read_until
from test_conform import NOP, case

HOSTILE = "<script>alert('&')</script>\"]]>\x01\uffff"


def numbered(count: int) -> bytes:
    """Cases of which every seventh fails."""
    return b"".join(case(NOP, name=f"n{n}.") if n % 7 == 0 else case(name=f"n{n}.") for n in range(count))


class Page(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data


class Reports(test_conform.ConformTest):
    def test_a_failure_has_its_disassembly_and_a_command_that_repeats_it(self) -> None:
        path = self.save("it's $HOME; a file.jsonl", case() + case(final={"regs": {"x0": "0x1"}}) + case(NOP))
        first = glassbox("conform", "--engine", "jit", path).stdout.decode()
        self.assertRegex(first, r"2000028b +add +x0, x1, x2")
        again = execute("sh", "-c", re.findall(r"repeat: (.*)", first)[0])
        self.assert_counts(again, 1, passed=0, failed=1)
        self.assertTrue(first.startswith(again.stdout.decode().rsplit("\n", 2)[0]))

    def test_output_does_not_depend_on_the_number_of_threads(self) -> None:
        self.save("a.jsonl", numbered(300) + case(final={"regs": {"q": "0x0"}}) + numbered(300))
        self.save("b.jsonl", numbered(140))
        alone, *others = (glassbox("conform", self.folder, jobs) for jobs in ("--jobs=1", "-j7", "-j2"))
        self.assert_counts(alone, 2, passed=377, failed=63)
        for other in others:
            self.assertEqual((other.stdout, other.stderr), (alone.stdout, alone.stderr))

    def test_shards_share_out_every_test_once(self) -> None:
        contents = b"".join(case(NOP, name=f"n{n}.") for n in range(10))
        shards = [
            re.findall(rb'FAIL "(.*?)"', self.conform(contents, "--shard", f"{k}/3").stdout)
            for k in (1, 2, 3)
        ]
        self.assertEqual(sorted(map(len, shards)), [3, 3, 4])
        self.assertEqual(len({name for shard in shards for name in shard}), 10)

    def test_filters_select_by_name(self) -> None:
        self.assert_counts(self.conform(numbered(20), "--filter", "n1"), 1, passed=10, failed=1)
        self.assert_counts(self.conform(numbered(20), "--filter", "n1.", "--filter", "n2."), 0, passed=2)
        self.assert_counts(self.conform(numbered(20), "--filter", "absent"), 1, passed=0)

    def test_bad_flags_are_refused(self) -> None:
        for flags, cause in (
            (["--shard", "0/2"], "K from 1 to N"),
            (["--shard", "3/2"], "K from 1 to N"),
            (["--shard", "2"], "K from 1 to N"),
            (["-j", "0"], "from 1 to"),
            (["--html", str(self.folder / "no/page")], "No such file"),
            (["--junit", str(self.folder / "cases.jsonl")], "would overwrite"),
        ):
            self.assert_refused(self.conform(case(), *flags), cause)

    def test_debug_needs_exactly_one_test(self) -> None:
        self.assert_refused(self.conform(case() * 2, "--debug"), "more are selected")
        self.assert_refused(self.conform(case() * 2, "--debug", "--test", "3"), "none is selected")

    def test_reports_agree_and_keep_names_as_text(self) -> None:
        contents = case() * 3 + case(NOP, name=HOSTILE, asm=HOSTILE) + b"oops"
        paths = {kind: self.folder / kind for kind in ("json", "junit", "html")}
        flags = [f"--{kind}={path}" for kind, path in paths.items()]
        result = self.conform(contents, self.save_two_skips(), *flags)
        self.assert_counts(result, 2, passed=3, failed=1, skipped=2)
        skips = json.loads(paths["json"].read_text())["skips"]
        self.assertEqual(skips, {"a64 has no instruction for f32_rem": 2})
        readable = HOSTILE[:-2] + "\ufffd\ufffd"

        root = ElementTree.parse(paths["junit"]).getroot()
        self.assertEqual([root.get(key) for key in ("tests", "failures", "skipped", "errors")], list("7121"))
        self.assertEqual(
            [len(root.findall(f".//{tag}")) for tag in ("testcase", "failure", "skipped", "error")],
            [7, 1, 2, 1],
        )
        self.assertEqual(
            [each.get("name") for each in root.findall(".//failure/..")], [f"{readable} (line 4)"]
        )

        page = Page(paths["html"].read_text())
        self.assertNotIn("script", [tag for tag, _ in page.tags])
        self.assertIn(readable, page.text)
        cells = [attributes["class"] for tag, attributes in page.tags if tag == "a"]
        self.assertEqual(cells, ["cell skip", "cell fail", "cell pass"])

    def test_only_a_terminal_gets_a_progress_bar(self) -> None:
        self.assertEqual(self.conform(case()).stderr, b"")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([GLASSBOX, "conform", self.folder], stdout=theirs, stderr=theirs, check=True)
        self.assertRegex(
            read_until(ours, b"skipped\r\n"), rb"\[#+\] 100%.*\r\x1b\[K1 passed, 0 failed, 0 skipped\r\n\Z"
        )
