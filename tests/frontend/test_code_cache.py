"""Compiled code that is kept on disk."""

import os
import random
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from debian import boot_debian, needs_guests
from harness import ProgramTest, Result, boot, count, patched, rom
from test_time_travel import digest_of

REPEATABLY = ("-seed", 1, "--digest", "--stats")


class CodeCache(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder / "cache")))
        self.cache = self.folder / "cache/glassbox"

    def busy(self, *flags: object) -> Result:
        return boot(rom("busy.elf"), *REPEATABLY, "--stop-after", 20_000_000, *flags)

    def file(self) -> Path:
        (only,) = self.cache.iterdir()
        return only

    def assert_same(self, result: Result, expected: Result, from_disk: bool) -> None:
        self.assertEqual((result.stdout, digest_of(result)), (expected.stdout, digest_of(expected)))
        self.assertEqual(count(result, "regions from disk") > 0, from_disk)
        self.assertNotIn(b"glassbox:", result.stderr)

    def test_a_second_run_uses_what_the_first_compiled(self) -> None:
        expected = self.busy("--engine", "interpreter")
        self.assert_same(self.busy(), expected, from_disk=False)
        self.assert_same(self.busy(), expected, from_disk=True)

    def test_the_flag_neither_reads_nor_writes(self) -> None:
        expected = self.busy("--no-code-cache")
        self.assertFalse(self.cache.exists())
        self.busy()
        self.assert_same(self.busy("--no-code-cache"), expected, from_disk=False)

    def test_it_is_private(self) -> None:
        expected = self.busy()
        for path, mode in ((self.cache, 0o700), (self.file(), 0o600)):
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), mode)
            path.chmod(mode | stat.S_IWOTH)
            self.assert_same(self.busy(), expected, from_disk=False)
            path.chmod(mode)

    def test_a_folder_that_cannot_be_made_is_no_error(self) -> None:
        self.save("cache", b"a file")
        self.assert_same(self.busy(), self.busy("--no-code-cache"), from_disk=False)

    def test_code_for_another_model_is_not_used(self) -> None:
        self.busy("-cpu", "cortex-a72")
        self.assertEqual(count(self.busy("-cpu", "max"), "regions from disk"), 0)

    def test_damage_changes_nothing(self) -> None:
        expected = self.busy()
        path = self.file()
        whole = path.read_bytes()
        places = range(0, len(whole), len(whole) // 12)
        for contents in (
            *(patched(whole, place, bytes([whole[place] ^ 4])) for place in places),
            *(whole[:place] for place in places),
            bytes(len(whole)),
        ):
            path.write_bytes(contents)
            result = self.busy()
            self.assertEqual((result.returncode, digest_of(result)), (0, digest_of(expected)))
            self.assertNotIn(b"glassbox:", result.stderr)

    def test_the_oldest_files_make_room(self) -> None:
        self.cache.mkdir(0o700, parents=True)
        for name, time in (("old.code", 1000), ("new.code", 2000), ("notes.txt", 0)):
            with (self.cache / name).open("wb") as file:
                file.truncate(300 << 20)
            os.utime(self.cache / name, (time, time))
        self.busy()
        names = {path.name for path in self.cache.iterdir()}
        self.assertEqual(names & {"old.code", "new.code", "notes.txt"}, {"new.code", "notes.txt"})

    def test_a_full_file_is_begun_again(self) -> None:
        expected = self.busy()
        os.truncate(self.file(), 512 << 20)
        self.assert_same(self.busy(), expected, from_disk=False)
        self.assert_same(self.busy(), expected, from_disk=True)

    @needs_guests
    def test_linux_is_the_same_cold_warm_and_damaged(self) -> None:
        def start(guest: str, *flags: str) -> Result:
            return boot_debian(guest, *REPEATABLY, "--pass-on", "Run /init", *flags)

        for guest in ("arm64", "armhf", "amd64"):
            with self.subTest(guest=guest):
                expected = start(guest, "--no-code-cache")
                with ThreadPoolExecutor() as pool:
                    digests = {digest_of(result) for result in pool.map(start, [guest] * 2)}
                self.assertEqual(digests, {digest_of(expected)})
                self.assert_same(start(guest), expected, from_disk=True)

                contents = bytearray(self.file().read_bytes())
                for place in random.Random(1).sample(range(len(contents)), 100):
                    contents[place] ^= 1
                self.file().write_bytes(contents)
                self.assertEqual(digest_of(start(guest)), digest_of(expected))
                for path in self.cache.iterdir():
                    path.unlink()
