"""-blockdev, and the same properties in -drive."""

import contextlib
import json

from harness import execute, glassbox, rom
from notebook import PC, NotebookTest

DISK = ("-device", "ide-hd,drive=d")
IMAGE = "qcow2,node-name=d,file.filename=a,,b.qcow2"


def nodes(*descriptions: str) -> list[str]:
    return [word for description in descriptions for word in ("-blockdev", description)]


class Blockdev(NotebookTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))
        execute("qemu-img", "create", "-f", "qcow2", "-b", self.image.name, "-F", "raw", "a,b.qcow2")

    def test_each_form_reaches_the_same_image(self) -> None:
        file = {"driver": "file", "filename": "a,b.qcow2", "cache": {"direct": False, "no-flush": True}}
        forms = (
            nodes("driver=file,node-name=f,filename=a,,b.qcow2", "qcow2,node-name=d,file=f,discard=unmap"),
            nodes("qcow2,node-name=d,file.driver=file,file.filename=a,,b.qcow2,cache.direct=on"),
            nodes(json.dumps({"driver": "qcow2", "node-name": "d", "read-only": False, "file": file})),
            nodes("file,node-name=b,filename=notebook.img", f"{IMAGE},backing=b"),
            ["-drive", "if=none,id=d,driver=qcow2,file.driver=file,file.filename=a,,b.qcow2"],
        )
        for letter, flags in zip(b"abcde", forms):
            self.assertEqual(glassbox("run", *PC, *flags, *DISK, typed=bytes([letter]) + b".").stderr, b"")
        self.assertEqual((self.notes_in(self.folder / "a,b.qcow2"), self.notes()), (b"abcde", b""))

    def test_a_read_only_node_keeps_the_guest_from_writing(self) -> None:
        flags = nodes("file,node-name=f,filename=notebook.img,read-only=on", "raw,node-name=d,file=f")
        self.assertEqual(glassbox("run", *PC, *flags, *DISK, typed=b"a.").stdout, b"\n\n")

    def test_the_machine_takes_a_node_as_flash(self) -> None:
        bios = nodes("file,node-name=rom,filename=/usr/share/seabios/bios-256k.bin,read-only=on")
        flags = ("-M", "pc,pflash0=rom", *bios, self.image, "--save", self.file)
        result = glassbox("run", *PC, *flags, typed=b"a.")
        self.assertEqual(result.stdout, b"\na\n")
        self.assertIn(b"seabios/bios-256k.bin", glassbox("info", self.file).stdout)

    def test_a_null_disk_survives_a_snapshot(self) -> None:
        flags = (*nodes("null-co,node-name=d,size=1M"), "-device", "virtio-blk,drive=d", self.image)
        glassbox("run", *PC, *flags, "--pass-on", "a", "--save", self.file, typed=b"a")
        self.assertIn(b"ab\n", glassbox("run", "--restore", self.file, typed=b"b.").stdout)

    def test_mistakes_are_named(self) -> None:
        file = f"file,node-name=f,filename={rom('pc/sector.bin')}"
        for flags, cause in (
            (nodes("file,filename=x"), "it needs node-name="),
            (nodes("node-name=d"), "it needs driver="),
            (nodes("nbd,node-name=d"), 'the driver "nbd" is not supported'),
            (nodes("raw,node-name=d,file=f"), 'no -drive has the id "f"'),
            (nodes(file, file), "that id already"),
            (nodes(file, "raw,node-name=d,file=f,offset=512"), '"offset=512" is not supported'),
            (nodes(f"{IMAGE},backing="), "other than the one that the image names"),
            (nodes('{"driver": '), "not valid JSON at byte 12"),
            (nodes('{"a":' * 50 + "1" + "}" * 50), "nested too deeply"),
            (["-M", "pc,pflash0=f"], 'pflash0: no -drive has the id "f"'),
        ):
            with self.subTest(cause):
                self.assert_refused(glassbox("run", *flags), cause)
