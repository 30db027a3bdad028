"""Boots stock Debian. scripts/test builds the guests, and names their folder in $GUESTS."""

import os
import unittest
from pathlib import Path

from harness import BUILD, Result, execute

GUESTS = Path(os.environ.get("GUESTS", BUILD.parent / "guests"))
# For each guest: its glassbox-system-*, its console, and the steps at which to compare the engines.
MACHINES = {
    "arm64": ("aarch64", "ttyAMA0", (1_000_000, 50_000_000, 300_000_000)),
    "armhf": ("arm", "ttyAMA0", (100_000_000,)),
    "amd64": ("x86_64", "ttyS0", (1_000_000, 6_000_000, 50_000_000)),
    "i386": ("i386", "ttyS0", (50_000_000,)),
}


def guest_flags(guest: str) -> tuple[object, ...]:
    files = ("-kernel", GUESTS / guest / "kernel", "-initrd", GUESTS / guest / "small.cpio")
    return (*files, "-m", 512, "-append", f"console={MACHINES[guest][1]} nokaslr")


def boot_debian(guest: str, *flags: object, typed: bytes = b"") -> Result:
    program = BUILD / f"glassbox-system-{MACHINES[guest][0]}"
    return execute(program, "-nographic", *guest_flags(guest), *flags, typed=typed)


needs_guests = unittest.skipUnless(
    all((GUESTS / guest / "arch").exists() for guest in MACHINES),
    "no Debian guests; scripts/test builds them",
)
