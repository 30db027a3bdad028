"""Stock Debian arm64. scripts/test builds the guest, and names its folder in $GUESTS."""

import hashlib
import os
import unittest
from pathlib import Path

from harness import BUILD, ENGINES, ProgramTest, Result, boot, execute

GUESTS = Path(os.environ.get("GUESTS", BUILD.parent / "guests"))
SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


def boot_debian(*flags: object, typed: bytes = b"") -> Result:
    return boot(
        GUESTS / "arm64/kernel",
        "-initrd",
        GUESTS / "arm64/small.cpio",
        "-m",
        512,
        "-append",
        "console=ttyAMA0",
        *flags,
        typed=typed,
    )


@unittest.skipUnless((GUESTS / "arm64/arch").exists(), "no Debian guest; scripts/test builds one")
class Debian(ProgramTest):
    def test_the_boot_scenarios(self) -> None:
        result = execute(SCRIPTS / "boot", GUESTS, f"'{BUILD}/glassbox-system-{{}}'")
        self.assertEqual(result.returncode, 0, result.stdout.decode())

    def test_the_engines_agree_during_the_boot(self) -> None:
        for steps in (1_000_000, 50_000_000, 300_000_000):
            with self.subTest(steps=steps):
                runs = [
                    boot_debian("-seed", 1, "--stop-after", steps, "--digest", "--engine", engine)
                    for engine in (*ENGINES, "jit")
                ]
                self.assertIn(b"digest: steps=%d " % steps, runs[0].stderr)
                self.assertEqual(len({(run.returncode, run.stdout, run.stderr) for run in runs}), 1)

    def test_a_script_piped_in_before_the_boot_arrives_whole(self) -> None:
        text = b"".join(b"line %d\n" % number for number in range(3000))
        result = boot_debian(typed=b"md5sum; poweroff -f\n" + text + b"\x04")
        self.assertEqual(result.returncode, 0)
        self.assertIn(hashlib.md5(text).hexdigest().encode(), result.stdout)
