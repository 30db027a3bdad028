"""The console on a pseudo-terminal."""

import fcntl
import os
import resource
import signal
import subprocess
import termios
import time
from typing import Any

from harness import GLASSBOX, PATIENCE, ProgramTest, read_until, rom


def become_foreground_job() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Terminal(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.user, self.terminal = os.openpty()
        self.addCleanup(os.close, self.user)
        self.addCleanup(os.close, self.terminal)
        self.original = termios.tcgetattr(self.terminal)

    def on_terminal(self) -> dict[str, Any]:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal)
        return {**streams, "start_new_session": True, "preexec_fn": become_foreground_job}

    def launch(self, guest: str, *flags: str) -> subprocess.Popen[bytes]:
        return self.start(rom(guest), *flags, **self.on_terminal())

    def launch_echo(self, *flags: str) -> subprocess.Popen[bytes]:
        process = self.launch("echo.elf", *flags)
        read_until(self.user, b"ready\r\n")
        self.assertEqual(termios.tcgetattr(self.terminal)[3] & (termios.ICANON | termios.ECHO), 0)
        return process

    def assert_ends_restored(self, process: subprocess.Popen[bytes], status: int) -> None:
        self.assertEqual(process.wait(PATIENCE), status)
        self.assertEqual(termios.tcgetattr(self.terminal), self.original)

    def test_keys_reach_the_guest_at_once_and_unchanged(self) -> None:
        process = self.launch_echo("-nographic")
        keys = b"a\r\x03\x1a\x11\x13\x7f\xff!"
        os.write(self.user, keys)
        self.assertEqual(read_until(self.user, b"!"), keys)
        os.write(self.user, b"\x04")
        self.assert_ends_restored(process, 0)

    def test_escape_keys(self) -> None:
        process = self.launch_echo("-nographic")
        os.write(self.user, b"\x01\x01x\x01q!")
        self.assertEqual(read_until(self.user, b"!"), b"\x01x!")
        os.write(self.user, b"\x01h")
        read_until(self.user, b"C-a x")
        os.write(self.user, b"\x01x")
        self.assert_ends_restored(process, 0)

    def test_ctrl_a_x_works_when_the_guest_reads_nothing(self) -> None:
        process = self.launch("halt.elf", "-nographic")
        read_until(self.user, b"halted")
        os.write(self.user, b"unread " * 50 + b"\x01x")
        self.assert_ends_restored(process, 0)

    def test_with_plain_stdio_ctrl_c_ends_the_emulator(self) -> None:
        process = self.launch_echo("-serial", "stdio")
        os.write(self.user, b"\x01x")
        read_until(self.user, b"\x01x")
        os.write(self.user, b"\x03")
        self.assert_ends_restored(process, -signal.SIGINT)

    def test_it_is_restored_after_a_signal(self) -> None:
        for number in (signal.Signals[f"SIG{name}"] for name in "INT TERM HUP QUIT ABRT USR1".split()):
            with self.subTest(signal=number):
                process = self.launch_echo("-nographic")
                process.send_signal(number)
                self.assert_ends_restored(process, -number)

    def test_a_suspended_job_gives_the_terminal_back_and_can_resume_or_be_killed(self) -> None:
        script = """set -m; "$0" run -kernel "$1" -serial stdio
                    echo suspended; read -r _; fg; kill -TERM %1; bg; wait %1"""
        shell = self.enterContext(
            subprocess.Popen(["sh", "-c", script, GLASSBOX, rom("echo.elf")], **self.on_terminal())
        )
        self.addCleanup(shell.kill)
        read_until(self.user, b"ready")
        os.write(self.user, b"\x1a")
        read_until(self.user, b"suspended")
        self.assertEqual(termios.tcgetattr(self.terminal), self.original)
        os.write(self.user, b"\n")
        while termios.tcgetattr(self.terminal) == self.original and shell.poll() is None:
            time.sleep(0.01)
        os.write(self.user, b"!")
        read_until(self.user, b"!")
        os.write(self.user, b"\x1a")
        self.assert_ends_restored(shell, 128 + signal.SIGTERM)

    def test_it_is_restored_after_an_error(self) -> None:
        self.assert_ends_restored(self.launch("crash.elf", "-nographic"), 4)
        self.assert_ends_restored(self.launch("hello.elf", "-nographic", "-initrd", "missing"), 2)
