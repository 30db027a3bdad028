"""The Debian package, unpacked into a folder of the test's own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from desktop import WindowTest
from harness import BUILD, execute, rom


class Package(WindowTest):
    package: Path
    usr: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder], check=True)
        (cls.package,) = folder.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", cls.package, folder / "root"], check=True)
        cls.usr = folder / "root/usr"

    def test_it_names_what_it_needs(self) -> None:
        needs = execute("dpkg-deb", "--field", self.package, "Depends").stdout.decode()
        for name in ("seabios", "libslirp0", "libsdl2"):
            self.assertIn(name, needs)

    def test_it_runs_a_guest_and_opens_the_debugger(self) -> None:
        result = execute(self.usr / "bin/glassbox-system-aarch64", "-nographic", "-kernel", rom("hello.elf"))
        self.assert_prints(result, b"hello\n")
        self.open("debug", program=self.usr / "bin/glassbox")
        self.close()

    def test_the_examples_build_against_it(self) -> None:
        source = self.usr / "share/doc/glassbox/examples"
        configure = ("-S", source, "-B", self.folder, f"-DCMAKE_PREFIX_PATH={self.usr}")
        for command in (configure, ("--build", self.folder)):
            result = execute("cmake", *command)
            self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_prints(execute(self.folder / "call_function"), b"gcd(1071, 462) = 21, in 20 steps\n")
        self.assertRegex(execute(self.folder / "fuzz_loop").stdout, rb"\Abug gives #DE")

    def test_python_finds_the_package(self) -> None:
        script = f"from glassbox import *; print(Guest(['-kernel', '{rom('hello.elf')}']).wait_for('hello'))"
        path = self.usr / "lib/python3/dist-packages"
        self.assert_prints(execute("env", f"PYTHONPATH={path}", sys.executable, "-c", script), b"hello\n")
        self.assertTrue((path / "glassbox/_native.pyi").exists())

    def test_completion(self) -> None:
        os.environ["PATH"] = f"{self.usr}/bin:{os.environ['PATH']}"
        for line, wanted in (
            ("glassbox de", "debug"),
            ("glassbox run -nogr", "-nographic"),
            ("glassbox ir lift --is", "--isa"),
            ("glassbox-system-arm -M v", "virt"),
            ("glassbox run -device rtl", "rtl8139"),
        ):
            script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _glassbox; echo "${COMPREPLY[@]}"'
            completion = self.usr / "share/bash-completion/completions" / line.split()[0]
            result = execute("bash", "-c", script, completion, *line.split())
            self.assert_prints(result, f"{wanted}\n".encode())

    def test_the_manual_page_has_no_faults(self) -> None:
        result = execute("groff", "-man", "-ww", "-Tascii", self.usr / "share/man/man1/glassbox-system-arm.1")
        self.assertEqual(result.stderr, b"")
        self.assertIn(b"Glassbox 0.", result.stdout)
