"""NVMe, SCSI and USB, as SeaBIOS drives them."""

import re

from harness import Result, execute, glassbox, patched, read_until, rom
from notebook import PC, NotebookTest

# Each puts the drive d behind a controller.
CONTROLLERS = (
    "-device nvme,serial=1,drive=d",
    "-device nvme,serial=1,id=n -device nvme-ns,bus=n,drive=d",
    "-device virtio-scsi-pci,id=s -device scsi-hd,bus=s.0,scsi-id=3,drive=d",
    "-device qemu-xhci -device usb-storage,port=2,drive=d",
    "-device nec-usb-xhci,p3=0 -device usb-hub -device usb-storage,port=1.5,drive=d",
    "-device usb-ehci -device usb-storage,drive=d",
    "-usb -device usb-storage,drive=d",
    "-M q35,usb=on -device usb-hub,port=3 -device usb-storage,port=3.1,drive=d",
)
# It copies the letters that the BIOS reads from its keyboard to the serial port.
TYPIST = b"""
org 0x7c00
    mov al, '>'
next:
    mov dx, 0x3f8
    out dx, al
    mov ah, 0
    int 0x16
    jmp next
times 510 - ($ - $$) db 0
    dw 0xaa55
times (1 << 20) - 512 db 0
"""


def digest_of(result: Result) -> bytes:
    return bytes(re.findall(rb"digest: .*", result.stderr)[0])


class DiskControllers(NotebookTest):
    def setUp(self) -> None:
        super().setUp()
        self.image = self.save("notebook.img", self.image.read_bytes().ljust(1 << 20, b"\0"))
        self.drive = ("-drive", f"file={self.image},format=raw,if=none,id=d")

    def test_the_boot_disk_is_read_and_written_and_the_run_replays(self) -> None:
        other = self.save("other", rom("pc/sector.bin").read_bytes().ljust(1 << 20, b"\0"))
        for count, devices in enumerate(CONTROLLERS, 1):
            with self.subTest(devices):
                flags = (*PC, "-m", 32, "-hda", other, *self.drive, *f"{devices},bootindex=1".split())
                first = glassbox("run", *flags, "--record", self.file, "--digest", typed=b"x.")
                self.assertEqual((first.returncode, self.notes()), (1, b"x" * count), first.stderr)
                again = glassbox("run", "--replay", self.file, "--digest")
                self.assertEqual(again.stdout, first.stdout)
                self.assertEqual(digest_of(again), digest_of(first))

    def test_a_snapshot_from_the_middle_of_the_boot_goes_on_alike(self) -> None:
        self.image.write_bytes(patched(self.image.read_bytes(), 512, b"note"))
        for devices in CONTROLLERS:
            with self.subTest(devices):
                flags = (*PC, "-m", 32, "-seed", 1, "-snapshot", *self.drive, *devices.split())
                whole = glassbox("run", *flags, "--pass-on", "note", "--digest").stderr
                steps = int(re.findall(rb"steps=(\d+)", whole)[0])
                end = ("--stop-after", steps - 1, "--digest")
                glassbox("run", *flags, "--stop-after", steps - 3000, "--save", self.file)
                rest = glassbox("run", "--restore", self.file, *end)
                self.assertEqual(digest_of(rest), digest_of(glassbox("run", *flags, *end)))

    def test_a_usb_keyboard_types_on_each_controller(self) -> None:
        sector = self.folder / "typist.img"
        execute("nasm", self.save("typist.asm", TYPIST), "-o", sector)
        flags = (sector, "-snapshot", "-display", "none", "-serial", "mon:stdio")
        for devices in (
            "-usbdevice keyboard",
            "-M q35 -usbdevice keyboard",
            "-M q35 -usb -device usb-kbd,usb_version=1",
            "-device qemu-xhci -device usb-kbd",
        ):
            with self.subTest(devices):
                machine = self.launch(*flags, *devices.split())
                assert machine.stdin and machine.stdout
                read_until(machine.stdout.fileno(), b">")
                machine.stdin.write(b"\x01csendkey shift-z\r")
                read_until(machine.stdout.fileno(), b"Z")
                machine.kill()

    def test_bad_flags(self) -> None:
        for flags, cause in (
            ("-device nvme,drive=d", "needs serial="),
            ("-device nvme,serial=1,logical_block_size=520", "a power of two from 512 to 4096"),
            ("-device scsi-hd,drive=d", "scsi-hd: it needs a controller, such as -device virtio-scsi"),
            ("-device virtio-scsi,id=s -device scsi-cd,bus=t.0", 'no bus "t.0"; expected bus=s.0'),
            ("-device virtio-scsi -device scsi-cd -device scsi-cd,scsi-id=0", "scsi-id=0,lun=0 is taken"),
            ("-device usb-kbd", "usb-kbd: it needs a controller"),
            ("-usb -device usb-kbd,port=1.1", 'port "1.1" of usb-bus.0 does not exist'),
            ("-device usb-ehci -device usb-kbd,usb_version=1", "at most full speed"),
            ("-usb -device ich9-usb-uhci1,masterbus=usb-bus.0", "must be that of an EHCI controller"),
            ("-usbdevice braille", "expected keyboard, mouse or tablet"),
        ):
            with self.subTest(flags):
                self.assert_refused(glassbox("run", *PC, *self.drive, *flags.split()), cause)
