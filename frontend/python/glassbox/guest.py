"""A board as a test sees it: through its console, its keyboard and its screen."""

import os
import re
import time
from dataclasses import dataclass
from os import PathLike
from typing import Sequence

from ._native import Error, Machine, Reason, Snapshot

LONGEST_MATCH = 4096  # In bytes.
SHOWN_OUTPUT = 2000
WRAP = r"(?: ?\r+\n?)?"  # How a shell breaks its echo of a long line.


class NoMatch(Error):
    """The guest has not printed what was awaited."""


@dataclass(frozen=True)
class GuestSnapshot:
    machine: Snapshot
    output: bytes
    unread: int


class Guest:
    """Makes the board that `glassbox run` would. It runs only while a method waits for its output."""

    def __init__(self, flags: Sequence[str | PathLike[str]]) -> None:
        self._output = bytearray()
        self._unread = 0
        self._awaited: re.Pattern[bytes] | None = None
        self._match: re.Match[bytes] | None = None
        self._deadline = 0.0
        self.machine = Machine.board(flags, self._receive)
        self.machine.on_slice(self._mind_deadline)

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *details: object) -> None:
        self.machine.close()

    @property
    def output(self) -> str:
        """All that the first serial port has sent."""
        return self._output.decode(errors="replace")

    def wait_for(self, pattern: str, timeout: float = 60) -> str:
        """Runs until the output after the last match matches, and returns it up to the end of the match.

        The guest stops at the first byte that completes a match. The time-out is in the host's seconds.
        """
        awaited = re.compile(pattern.encode())
        self._match = awaited.search(self._output, self._unread)
        if self._match is None:
            self._run_until(awaited, timeout)
        assert self._match is not None
        start, self._unread = self._unread, self._match.end()
        return self._output[start:self._unread].decode(errors="replace")

    def type(self, text: str) -> None:
        """Sends it to the first serial port."""
        self.machine.send_serial(text)

    def ask(self, line: str, prompt: str = "[#$] $", timeout: float = 60) -> str:
        """Types a line into a shell that echoes it, and returns the lines before the next prompt."""
        self.type(line + "\n")
        self.wait_for(WRAP.join(re.escape(letter) for letter in line) + r".*\n", timeout)
        answer = self.wait_for(prompt, timeout).replace("\r\n", "\n")
        return answer[:answer.rfind("\n") + 1]

    def press(self, *chords: str) -> None:
        """Presses and releases keys, such as "ret" or "ctrl-alt-delete"."""
        for chord in chords:
            self.machine.press_keys(chord)

    def screenshot(self, path: str | PathLike[str]) -> None:
        """Saves the screen as a PNG image."""
        self.machine.command(f"screendump {os.path.abspath(path)} -f png")

    def snapshot(self) -> GuestSnapshot:
        return GuestSnapshot(self.machine.snapshot(), bytes(self._output), self._unread)

    def restore(self, snapshot: GuestSnapshot) -> None:
        self.machine.restore(snapshot.machine)
        self._output = bytearray(snapshot.output)
        self._unread = snapshot.unread

    def _run_until(self, awaited: re.Pattern[bytes], timeout: float) -> None:
        self._awaited, self._deadline = awaited, time.monotonic() + timeout
        try:
            while (stop := self.machine.run()).reason == Reason.RESET and self._match is None:
                self.machine.reset()
                if time.monotonic() >= self._deadline:
                    break
        finally:
            self._awaited = None
        if self._match is None:
            is_late = time.monotonic() >= self._deadline
            cause = f"in {timeout} s" if is_late else f"before the run stopped with {stop.reason.name}"
            latest = self.output[-SHOWN_OUTPUT:]
            raise NoMatch(f"nothing matched {awaited.pattern.decode()!r} {cause}\n{stop.text}\n{latest}")

    def _receive(self, byte: int) -> None:
        self._output.append(byte)
        if self._awaited is not None and self._match is None:
            start = max(self._unread, len(self._output) - LONGEST_MATCH)
            self._match = self._awaited.search(self._output, start)
            if self._match is not None:
                self.machine.stop()

    def _mind_deadline(self) -> None:
        if self._awaited is not None and time.monotonic() >= self._deadline:
            self.machine.stop()
