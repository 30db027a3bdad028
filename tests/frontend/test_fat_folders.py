"""fat: drives, through snapshots, recordings and history. The guest is roms-test/sectors/diary.asm."""

import contextlib
from subprocess import DEVNULL, PIPE, Popen

from gdb_harness import GdbTest
from harness import GLASSBOX, Result, execute, glassbox, read_until, rom
from notebook import EXIT_PORT, PC, NotebookTest, kept_in


class FatFolders(GdbTest, NotebookTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))
        (self.folder / "esp").mkdir()
        self.diary = self.save("esp/DIARY.TXT", b">")
        self.save("boot.img", rom("sectors/diary.img").read_bytes())
        self.boot = ("-drive", "file=boot.img,format=raw,snapshot=on")
        self.drive = ("-hdb", "fat:floppy:12:rw:esp")

    def type(self, text: bytes, *flags: object) -> Result:
        return glassbox("run", *PC, *self.boot, *flags, typed=text)

    def test_what_the_guest_saves_appears_in_the_folder(self) -> None:
        node = "driver=vvfat,node-name=v,dir=esp,floppy=on,fat-type=12,rw=on"
        self.assertEqual(self.type(b"a.", *self.drive).stderr, b"")
        self.type(b"b.", "-blockdev", node, "-device", "ide-hd,drive=v,bus=ide.0,unit=1")
        self.assertEqual(self.diary.read_bytes(), b">ab")

    def test_what_is_flushed_outlasts_a_kill(self) -> None:
        machine = self.launch(*PC, *self.boot, *self.drive)
        self.type_slowly(machine, b"abc")
        machine.kill()
        machine.wait()
        self.assertEqual(list(self.diary.parent.iterdir()), [self.diary])
        self.assertEqual(self.diary.read_bytes(), b">abc")

    def test_the_folder_stays_as_it_is_without_rw_or_with_snapshot(self) -> None:
        self.assertEqual(self.type(b"a.", "-hdb", "fat:floppy:12:esp").stdout, b">\n>\n")
        for drive in ("fat:floppy:12:esp", "fat:floppy:12:rw:esp"):
            self.assertEqual(self.type(b"a.", "-hdb", drive, "-snapshot").stdout, b">\n>a\n")
        self.assertEqual(self.diary.read_bytes(), b">")

    def test_a_replay_needs_no_folder_and_writes_to_none(self) -> None:
        first = self.type(b"ab.", *self.drive, "--record", self.file, "--digest")
        self.diary.write_bytes(b"new")
        for flags in ((), self.drive):
            again = glassbox("run", "--replay", self.file, *flags)
            self.assertEqual((again.stdout, again.stderr), (b">\n>a\n>ab\n", first.stderr))
        self.assertEqual(self.diary.read_bytes(), b"new")

    def test_a_restored_guest_writes_only_to_a_folder_that_is_named_and_unchanged(self) -> None:
        self.type(b"a", *self.drive, "--pass-on", ">a", "--save", self.file)
        restore = ("run", "--restore", self.file)
        self.assert_refused(glassbox(*restore), '"esp" for writing.*add -drive file=fat:floppy:12:rw:esp')
        self.assertIn(b">ax\n", glassbox(*restore, "-snapshot", typed=b"x.").stdout)
        self.assertEqual(self.diary.read_bytes(), b">a")

        self.assertEqual(glassbox(*restore, *self.drive, typed=b"b.").stderr, b"")
        self.assertEqual(self.diary.read_bytes(), b">ab")

        late = execute("env", f"TMPDIR={self.folder}", GLASSBOX, *restore, *self.drive, typed=b"c.")
        self.assertIn(b"the host's file has changed too", late.stderr)
        self.assertEqual(self.diary.read_bytes(), b">ab")
        self.assertEqual(execute("mtype", "-i", kept_in(late.stderr), "::DIARY.TXT").stdout, b">ac")

    def test_the_folder_stays_in_the_present_until_the_past_is_changed(self) -> None:
        keys = self.enterContext(self.save("keys", b"ab").open())
        flags = ("-m", 4, "-vga", "none", *EXIT_PORT, *self.boot, *self.drive, "-S", "-gdb", "tcp::0")
        command = [str(word) for word in (GLASSBOX, "run", "-display", "none", "-serial", "stdio", *flags)]
        machine = self.enterContext(Popen(command, stdin=keys, stdout=DEVNULL, stderr=PIPE))
        self.addCleanup(machine.kill)
        assert machine.stderr
        target = read_until(machine.stderr.fileno(), b"\n").decode().split()[-1]
        show = f"shell cat {self.diary}; echo ."
        self.converse(
            target,
            rom("sectors/diary.elf"),
            ("break *written", "Breakpoint 1"),
            ("continue", "Breakpoint 1, "),
            ("continue", "Breakpoint 1, "),
            ("break *add_letter", "Breakpoint 2"),
            ("reverse-continue", "Breakpoint 2, "),
            ("reverse-continue", "Breakpoint 1, "),
            ("reverse-continue", "Breakpoint 2, "),
            ("continue", "Breakpoint 1, "),
            (show, r"\A>ab\."),
            ("continue", "Breakpoint 2, "),
            ("set $al = 'x'", r"\A\Z"),
            ("continue", "Breakpoint 1, "),
            (show, r"\A>ax\."),
            ("kill", "killed"),
        )
        execute("qemu-img", "convert", "-O", "raw", kept_in(machine.stderr.read()), "flat")
        self.assertEqual(execute("mtype", "-i", "flat", "::DIARY.TXT").stdout, b">ab")

    def test_mistakes_are_named(self) -> None:
        self.save("esp/large", bytes(1500 << 10))
        for drive, cause in (
            ("fat:missing", '"fat:missing": No such file'),
            ("fat:rw:esp/large", "not a folder"),
            ("fat:floppy:32:esp", "too small for FAT32"),
            ("fat:floppy:12:esp", "do not fit into a FAT12 volume of 1440 KiB"),
            ("fat:esp,format=qcow2", "its format is raw"),
        ):
            with self.subTest(drive):
                self.assert_refused(glassbox("run", "-drive", f"file={drive}"), cause)
