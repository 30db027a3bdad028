"""The JIT's code for typical guest sequences, so that a change to it shows as a diff.

These files pin the quality of the code; other tests check its results. Each starts with its guest assembly.
To rewrite them after a change that is meant, run the test with GLASSBOX_UPDATE=1 and review the diff.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

GLASSBOX = Path(os.environ["GLASSBOX_BUILD"]) / "glassbox"
EXPECTED = Path(__file__).parent / "expected"
DIVIDER = "----\n"
GNU_TOOLS = {
    "a64": ("aarch64-linux-gnu", ""),
    "a32": ("arm-linux-gnueabihf", ".syntax unified\n"),
    "t32": ("arm-linux-gnueabihf", ".syntax unified\n.thumb\n"),
}


def assemble(isa: str, source: str) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        text, code = Path(name, "source"), Path(name, "code")
        if isa in GNU_TOOLS:
            prefix, preamble = GNU_TOOLS[isa]
            text.write_text(preamble + source)
            subprocess.run([f"{prefix}-as", text, "-o", code], check=True)
            subprocess.run([f"{prefix}-objcopy", "-O", "binary", code], check=True)
        else:
            text.write_text(f"bits {isa.removeprefix('x86-')}\n{source}")
            subprocess.run(["nasm", text, "-o", code], check=True)
        return code.read_bytes()


def hot_code(isa: str, code: bytes) -> str:
    command = [str(GLASSBOX), "ir", "lift", "--isa", isa, "--host", code.hex()]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    lines = re.findall(r"^ +; +[0-9a-f]+  (.*\n)", listing.split("; out of line")[0], re.M)
    # Positions would make every later jump differ.
    return re.sub(r"^(j\w+|call) 0x\w+$", r"\1 ...", "".join(lines), flags=re.M)


class HostCode(unittest.TestCase):
    maxDiff = None

    def test_typical_sequences(self) -> None:
        paths = sorted(EXPECTED.glob("*.txt"))
        self.assertGreaterEqual(len(paths), 20)
        for path in paths:
            with self.subTest(path.name):
                isa = path.name.split("_")[0]
                source, expected = path.read_text().split(DIVIDER)
                found = hot_code(isa, assemble(isa, source))
                if os.environ.get("GLASSBOX_UPDATE"):
                    path.write_text(source + DIVIDER + found)
                else:
                    self.assertEqual(found, expected)
