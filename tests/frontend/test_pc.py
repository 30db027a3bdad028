"""The pc and q35 boards under Debian's SeaBIOS, with small guests of our own."""

import struct

from harness import BUILD, ENGINES, ProgramTest, Result, execute, glassbox, patched, rom

EXIT = ("-device", "isa-debug-exit,iobase=0xf4,iosize=4")
SECTOR = rom("pc/sector.bin")
# Its exit status has bit 1 if the PIT answers, bit 2 if the BIOS has ACPI's root pointer, and bit 3 if the
# HPET gives its id.
PROBE = b"""
org 0x7c00
    cli
    mov al, 0xe2
    out 0x43, al
    in al, 0x40
    cmp al, 0xff
    setne bl
    mov ax, 0xe000
search:
    mov ds, ax
    cmp dword [0], 'RSD '
    jne next
    cmp dword [9], 'BOCH'  ; Given no tables on q35, SeaBIOS makes its own.
    je next
    or bl, 2
next:
    inc ax
    jnz search
    lgdt [cs:table]
    inc ax
    lmsw ax
    mov al, 8
    mov ds, ax
    cmp dword [dword 0xfed00000], 0x8086a201
    sete al
    shl al, 2
    or al, bl
    out 0xf4, al
table: dw 15
    dd table
    dw 0
    dq 0x008f93000000ffff
times 510 - ($ - $$) db 0
dw 0xaa55
times 1 << 20 db 0
"""


def pc(*flags: object, typed: bytes = b"") -> Result:
    return execute(BUILD / "glassbox-system-x86_64", "-display", "none", *flags, typed=typed)


def own_bios(typed: bytes, *flags: object) -> Result:
    return pc(
        "-bios", rom("pc/bios.bin"), "-serial", "stdio", "-debugcon", "stdio", *EXIT, *flags, typed=typed
    )


class Firmware(ProgramTest):
    def test_a_boot_sector_reaches_the_serial_console_on_both_engines(self) -> None:
        runs = [
            glassbox(
                "run",
                "-nographic",
                "-drive",
                f"file={SECTOR},format=raw,readonly=on",
                "-seed",
                1,
                "--digest",
                "--engine",
                engine,
            )
            for engine in ENGINES
        ]
        self.assertEqual(runs[0].returncode, 0, runs[0].stderr)
        self.assertRegex(runs[0].stdout, rb"(?s)SeaBIOS.*Booting from Hard Disk.*boot sector")
        self.assertEqual((runs[0].stdout, runs[0].stderr), (runs[1].stdout, runs[1].stderr))

    def test_the_screen_shows_grey_text(self) -> None:
        self.assert_prints(pc(SECTOR, "--screenshot", self.folder / "screen.ppm"), b"")
        *header, pixels = (self.folder / "screen.ppm").read_bytes().split(b"\n", 3)
        self.assertEqual(header, [b"P6", b"720 400", b"255"])
        self.assertEqual((len(pixels), set(pixels)), (720 * 400 * 3, {0, 0xAA}))

    def test_guest_errors_are_logged_only_on_request(self) -> None:
        self.assertEqual(pc("-hda", SECTOR).stderr, b"")
        result = pc("-hda", SECTOR, "-d", "guest_errors")
        self.assertEqual(result.returncode, 0)
        self.assertIn(b"read of port 0xee, where nothing answers", result.stderr)

    def test_how_a_run_ends(self) -> None:
        for typed, flags, status, resets, notice in (
            (b"\x15", (), 43, 1, b""),
            (b"kt\x01", (), 3, 3, b""),
            (b"k", ("-no-reboot",), 0, 1, b""),
            (b"t", ("-no-reboot",), 4, 1, b"triple fault"),
            (b"h", ("--stop-after", 10**9), 0, 1, b"halted for good"),
        ):
            with self.subTest(typed=typed):
                result = own_bios(typed, *flags)
                self.assertEqual((result.returncode, result.stdout), (status, b"r" * resets), result.stderr)
                self.assertIn(notice, result.stderr)

    def test_random_port_accesses_leave_both_engines_running_and_alike(self) -> None:
        drives = ("-drive", f"file={SECTOR},readonly=on", "-cdrom", SECTOR)
        flags = (
            "-bios",
            rom("pc/noise.bin"),
            "-no-reboot",
            "-seed",
            1,
            "--digest",
            "--screenshot",
            self.folder / "s.ppm",
        )
        runs = [pc(*drives, *flags, "--engine", engine) for engine in ENGINES]
        self.assertEqual([run.returncode for run in runs], [0, 0], runs[0].stderr)
        self.assertRegex(runs[0].stderr, rb"digest: steps=\d{7}")
        self.assertEqual(runs[0].stderr, runs[1].stderr)

    def test_firmware_is_found_through_a_folder(self) -> None:
        self.save("bios-256k.bin", rom("pc/bios.bin").read_bytes())
        log = self.folder / "log"
        result = pc("-L", self.folder, "-serial", "stdio", "-debugcon", f"file:{log}", *EXIT, typed=b"\0")
        self.assertEqual((result.returncode, log.read_bytes()), (1, b"r"))


class Boards(ProgramTest):
    def test_the_timers_and_acpi_can_be_left_out(self) -> None:
        image = self.folder / "probe"
        self.assert_prints(execute("nasm", "-o", image, self.save("probe.asm", PROBE)), b"")
        for flags, status in (
            ("-cpu max,host-phys-bits,-x2apic", 15),
            ("-M pc,pit=off", 13),
            ("-M q35,pit=off", 13),
            ("-M pc,acpi=off", 11),
            ("-M q35 -no-acpi", 11),
            ("-M pc,hpet=off", 7),
        ):
            with self.subTest(flags=flags):
                result = pc("-hda", image, *EXIT, *flags.split())
                self.assertEqual(result.returncode, status, result.stderr)

    def test_other_cpus_start_alike_on_both_engines(self) -> None:
        flags = ("-cpu", "max", "-smp", 4, "-debugcon", "stdio", "-seed", 1, "--digest", *EXIT, "-snapshot")
        runs = [pc(rom("pc/cpus.bin"), *flags, "--verify-ir", "--engine", engine) for engine in ENGINES]
        self.assertEqual((runs[0].returncode, bytes(sorted(runs[0].stdout))), (7, b"123"), runs[0].stderr)
        self.assertEqual((runs[0].stdout, runs[0].stderr), (runs[1].stdout, runs[1].stderr))


class BadInput(ProgramTest):
    def test_bad_flags(self) -> None:
        for flags, cause in (
            ("-cpu qemu64,+warp", "warp"),
            ("-cpu cortex-a53", "the pc machine has no such CPU"),
            ("-cpu max,host-phys-bits=7", "expected host-phys-bits=on"),
            ("-m 1", "at least 2M"),
            ("-dtb x", 'the pc machine does not take the flag "-dtb"'),
            ("-append x", "needs -kernel"),
            ("-drive file=x,if=scsi", '"if=scsi" is not supported'),
            ("-drive file=x,index=4", "0 to 3"),
            ("-drive file=x,media=tape", "media=cdrom or media=disk"),
            ("-drive index=1", "needs a file"),
            ("-hdc x -cdrom y", "index 2 already"),
            ("-drive file=x " * 5, "4 IDE drives"),
            ("-boot x", "expected up to three"),
            ("-device teleporter", "no such device"),
            ("-device isa-debug-exit,iobase=0xffff", "0 to 0xffff"),
            ("-d page", "no log named"),
            *((f"-{flag} absent", '"absent": No such file') for flag in ("hda", "cdrom", "bios", "kernel")),
        ):
            with self.subTest(flags=flags):
                self.assert_refused(pc(*flags.split()), cause)

    def test_bad_files(self) -> None:
        iso = patched(bytes(20 * 2048), 0x8000, b"\1CD001".ljust(80) + struct.pack("<I44xH", 20, 2048))
        elf, flat = rom("pc/multiboot1.elf").read_bytes(), rom("pc/multiboot1.bin").read_bytes()
        linux = patched(bytes(8192), 0x1F1, struct.pack("<BxxI10x4sH9xB", 1, 448, b"HdrS", 0x20F, 1))
        for flag, contents, cause in (
            ("-hda", b"", "empty"),
            ("-hda", SECTOR.read_bytes()[:300], "not bootable: truncated: 300 bytes"),
            ("-hda", bytes(1024), "not bootable: .*55 AA"),
            ("-hda", iso, "not bootable: .*-cdrom"),
            ("-hda", b"QFI\xfb" + bytes(512), "qcow version 0"),
            ("-cdrom", iso, "not bootable: .*El Torito"),
            ("-cdrom", iso[:-1], "truncated: 40959 bytes"),
            ("-cdrom", bytes(4096), "not an ISO 9660 image"),
            ("-bios", bytes(65535), "truncated, or not a BIOS"),
            ("-kernel", SECTOR.read_bytes(), "not a kernel"),
            ("-kernel", rom("hello.elf").read_bytes(), "built for AArch64, not x86"),
            ("-kernel", elf.replace(b"\x02\xb0\xad\x1b", bytes(4)), "no Multiboot header"),
            ("-kernel", elf[:0x80], "truncated"),
            ("-kernel", patched(flat, 8, bytes(4)), "wrong checksum"),
            ("-kernel", patched(flat, 20, struct.pack("<I", 0x101000)), "truncated"),
            ("-kernel", patched(flat, 24, struct.pack("<I", 200 << 20)), "needs -m 201"),
            ("-kernel", patched(flat, 28, bytes(4)), "contradict"),
            ("-kernel", linux[:-16], "truncated: 8176 bytes.* 8192"),
            ("-kernel", patched(linux, 0x211, b"\0"), "only a bzImage"),
        ):
            with self.subTest(flag=flag, cause=cause):
                self.assert_refused(pc(flag, self.save("input", contents)), f'/input": .*{cause}')

    def test_an_image_that_the_boot_order_leaves_out(self) -> None:
        self.assert_refused(pc("-hda", SECTOR, "-boot", "d"), "-boot d leaves its drive out")
