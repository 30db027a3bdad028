"""The display cards that -device and -vga add."""

from harness import ProgramTest, boot, glassbox, rom


class Displays(ProgramTest):
    def screen(self) -> tuple[bytes, bytes]:
        """Its size and its pixels."""
        _, size, _, pixels = (self.folder / "screen.ppm").read_bytes().split(b"\n", 3)
        return size, pixels

    def test_the_bios_writes_on_each_card(self) -> None:
        for flags, size in (
            ("-device VGA,vgamem_mb=32,edid=true", b"720 400"),
            ("-vga virtio", b"720 400"),
            ("-device virtio-gpu-pci", b"720 400"),  # The usual card is shown until the guest uses the other.
            ("-vga none -device bochs-display,xres=800,yres=600", b"800 600"),
            ("-vga none -device ramfb", b"1024 768"),
        ):
            with self.subTest(flags):
                shot = ("-display", "none", "--screenshot", self.folder / "screen.ppm")
                result = glassbox("run", "-seed", 1, *shot, *flags.split(), rom("pc/sector.bin"))
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(self.screen()[0], size)
                self.assertTrue(any(self.screen()[1]))

    def test_a_restored_card_shows_the_same(self) -> None:
        flags = ("-vga", "virtio", "-display", "none", "--screenshot", self.folder / "screen.ppm")
        snapshot = self.folder / "machine.gbx"
        glassbox("run", *flags, rom("pc/sector.bin"), "-snapshot", "--save", snapshot)
        before = self.screen()
        result = glassbox("run", *flags, "--restore", snapshot, rom("pc/sector.bin"))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue(any(before[1]) and self.screen() == before)

    def test_virt_has_a_screen_only_with_a_card(self) -> None:
        shot = ("--stop-after", 1, "--screenshot", self.folder / "screen.ppm")
        self.assert_refused(boot(rom("overflow.elf"), *shot, "-vga", "none"), "the machine has no screen")
        for card in ("ramfb", "VGA", "bochs-display", "virtio-gpu-device", "virtio-vga"):
            with self.subTest(card):
                self.assertEqual(boot(rom("overflow.elf"), *shot, "-device", card).returncode, 0)
                self.assertEqual(self.screen(), (b"640 480", bytes(640 * 480 * 3)))

    def test_mistakes_are_named(self) -> None:
        for flags, cause in (
            ("-vga cirrus", "cirrus is not supported"),
            ("-vga std -device VGA", "only one VGA"),
            ("-vga virtio -device VGA", "only one VGA"),
            ("-device VGA,vgamem_mb=4096", "from 1 to 256 MiB"),
            ("-device virtio-gpu,xres=0", "must be from 16 to 4095"),
        ):
            with self.subTest(flags):
                self.assert_refused(glassbox("run", *flags.split()), cause)
