"""docs/guide/tutorial.md, as it is written."""

import os
import re
import subprocess
from pathlib import Path

from desktop import WindowTest
from harness import BUILD, PATIENCE

ROOT = Path(__file__).resolve().parents[2]


class Tutorial(WindowTest):
    def follow_in_the_window(self) -> None:
        self.open("debug", "-hda", self.folder / "boot.img")
        self.press("F5")
        self.await_pane("crash", "selector 0x10 names neither")
        self.answer("F8", "0x7d10")
        self.await_title(r"^Paused at 0008:00007c2c")
        self.focus("ir")
        self.await_text(self.step_op, r"(?s)inttoptr[^\n]*7d14.*inttoptr[^\n]*7d10")
        self.close()

    def step_op(self) -> str:
        self.press("F7")
        return self.await_pane("ir", r"(?s).+")[0]

    def test_each_section(self) -> None:
        (self.folder / "examples").symlink_to(ROOT / "examples")
        sections = (ROOT / "docs/guide/tutorial.md").read_text().split("\n## ")[1:]
        self.assertEqual(len(sections), 4)
        for section in sections:
            script = "\n".join(re.findall(r"^    (\S.*)", section, re.M))
            if script == "glassbox debug -hda boot.img":
                self.follow_in_the_window()
                continue
            # The pause is for a person's machine, and a loaded one may need longer.
            script = script.replace("sleep 1", "until [ -S gdb.socket ]; do sleep 0.1; done")
            output = subprocess.run(
                ["sh", "-c", script],
                cwd=self.folder,
                env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=PATIENCE,
                text=True,
            ).stdout
            for line in section.split("```text\n")[1].split("\n```")[0].splitlines():
                self.assertIn(line.replace("...", ""), output)
