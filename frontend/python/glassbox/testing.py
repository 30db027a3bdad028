"""A pytest fixture that boots a guest once, and gives each test the machine as it was then."""

import shlex
from os import PathLike
from pathlib import Path
from typing import Callable, Iterator, Sequence

import pytest

from .guest import Guest, GuestSnapshot


def guest_fixture(
    flags: Sequence[str | PathLike[str]],
    boot: Callable[[Guest], object],
    recordings: str | PathLike[str] | None = None,
) -> Callable[..., Iterator[Guest]]:
    """Makes a fixture, which has the name of the variable that it is assigned to.

    `boot` takes the new guest to where the tests begin. Writes to its disks never reach their images. A test
    that fails leaves a recording in the folder `recordings`, or else in one of pytest's temporary folders.
    """
    booted: list[tuple[Guest, GuestSnapshot]] = []

    @pytest.fixture
    def fixture(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Guest]:
        if not booted:
            guest = Guest([*flags, "-snapshot"])
            request.config.add_cleanup(guest.machine.close)
            boot(guest)
            booted.append((guest, guest.snapshot()))
        guest, start = booted[0]
        guest.restore(start)
        failures = request.session.testsfailed
        yield guest
        if request.session.testsfailed != failures:
            folder = Path(recordings) if recordings is not None else tmp_path_factory.mktemp("glassbox")
            _leave_recording(guest, folder, request.node.nodeid)

    return fixture


def _leave_recording(guest: Guest, folder: Path, test: str) -> None:
    name = "".join(letter if letter.isalnum() else "_" for letter in test)[-200:]
    path = (folder / f"{name}.rec").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    guest.machine.save_recording(path)
    print(f"To debug this test's run: glassbox debug --replay {shlex.quote(str(path))}")
