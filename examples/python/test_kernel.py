"""Tests of a Linux kernel, which boots only once. Run them with:

    KERNEL=bzImage INITRD=busybox.cpio DISK=disk.img pytest test_kernel.py

The initrd must come to a shell, and have a driver for virtio disks.
"""

import os

import pytest
from glassbox import Guest
from glassbox.testing import guest_fixture

FLAGS = ["-m", "256", "-kernel", os.environ["KERNEL"], "-initrd", os.environ["INITRD"]]
FLAGS += ["-append", "console=ttyS0 quiet", "-drive", f"file={os.environ['DISK']},format=raw,if=virtio"]


def boot(guest: Guest) -> None:
    guest.wait_for("# $", timeout=300)
    guest.ask("modprobe virtio_pci; modprobe virtio_blk")


linux = guest_fixture(FLAGS, boot)


def test_it_is_linux(linux: Guest) -> None:
    assert linux.ask("uname") == "Linux\n"


def test_it_survives_running_out_of_memory(linux: Guest) -> None:
    linux.ask("(ulimit -v 20000; tail /dev/zero)")
    assert linux.ask("echo alive") == "alive\n"


def test_sysrq_crashes_it(linux: Guest) -> None:
    linux.type("echo c > /proc/sysrq-trigger\n")
    linux.wait_for("Kernel panic")


@pytest.mark.parametrize("number", range(100))
def test_it_finds_a_clean_disk_and_writes_to_it(linux: Guest, number: int) -> None:
    read = "dd if=/dev/vda iflag=direct count=1 2>/dev/null | grep -a mark"
    assert linux.ask(read) == ""
    linux.ask(f"echo mark {number} | dd of=/dev/vda conv=fsync")
    assert linux.ask(read) == f"mark {number}\n"
