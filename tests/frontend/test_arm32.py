"""Loading 32-bit Arm guests, and choosing their CPU."""

import gzip
import struct

from harness import BUILD, ProgramTest, boot, execute, glassbox, patched, rom

HELLO = rom("aarch32/hello.bin")
SYSTEM_ARM = BUILD / "glassbox-system-arm"


class Loading(ProgramTest):
    def test_each_format_is_known_without_a_hint(self) -> None:
        image = HELLO.read_bytes()
        raw, packed = self.save("raw", patched(image, 0x24, bytes(4))), self.save("gz", gzip.compress(image))
        for kernel in (HELLO, rom("aarch32/hello.elf"), raw, packed):
            with self.subTest(kernel=kernel):
                self.assert_prints(glassbox("run", "-nographic", "-kernel", kernel), b"hello\n")
        self.assert_prints(glassbox("run", "-M", "virt", "-nographic", "-bios", HELLO), b"hello\n")

    def test_each_32_bit_cpu_runs_under_each_name(self) -> None:
        for program in (SYSTEM_ARM, BUILD / "glassbox-system-aarch64"):
            for cpu in ("cortex-a7", "cortex-a15", "max"):
                result = execute(program, "-M", "virt", "-cpu", cpu, "-nographic", "-kernel", HELLO)
                self.assert_prints(result, b"hello\n")

    def test_semihosting_ends_the_run(self) -> None:
        result = boot(rom("aarch32/modes.elf"), "-semihosting")
        self.assertEqual((result.returncode, result.stderr), (0, b"passed\n"))

    def test_a_cpu_of_the_wrong_width(self) -> None:
        self.assert_refused(boot(HELLO, "-cpu", "cortex-a72"), "built for 32-bit Arm, but -cpu cortex-a72")
        self.assert_refused(boot(rom("hello.elf"), "-cpu", "cortex-a7"), "for AArch64, but -cpu cortex-a7")
        self.assert_refused(execute(SYSTEM_ARM, "-cpu", "cortex-a53", "-kernel", HELLO), "a 64-bit CPU")

    def test_no_high_memory(self) -> None:
        tree = self.folder / "tree.dtb"
        glassbox("run", "-M", f"virt,highmem=off,dumpdtb={tree}", "-device", "pci-testdev")
        self.assert_prints(execute("fdtget", "-tx", tree, "/pcie", "reg"), b"0 3f000000 0 1000000\n")
        self.assert_refused(boot(HELLO, "-M", "highmem=off", "-m", "4G"), "at most 3G")

    def test_bad_images(self) -> None:
        image = HELLO.read_bytes()
        self.assert_refused(boot(self.save("cut", image[:-1])), f"truncated: .* at least {len(image)}")
        sizes = struct.pack("<5I", 4, 0x5A534C4B, len(image) + 16, 0, 200 << 20)
        large = patched(image, 0x34, struct.pack("<2I", 0x45454545, len(image))) + sizes
        self.assert_refused(boot(self.save("large", large)), "128 MiB of RAM; it needs -m 205")

    def test_bad_firmware(self) -> None:
        for contents, cause in ((b"", "empty"), (bytes((64 << 20) + 1), "64 MiB of flash")):
            self.assert_refused(glassbox("run", "-M", "virt", "-bios", self.save("rom", contents)), cause)
        self.assert_refused(boot(self.save("kernel", b""), "-bios", HELLO), "kernel .*empty")
