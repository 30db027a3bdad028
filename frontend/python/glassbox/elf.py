"""Puts a program into an empty machine."""

import struct
from os import PathLike
from pathlib import Path

from ._native import Error, Machine, Rights

PAGE = 4096
LOAD = 1
RIGHTS = {4: Rights.READ, 2: Rights.WRITE, 1: Rights.EXECUTE}
# By the start of the file: the entry, and the place, size and count of the program headers. Then one of
# those, and where it has the type, offset, address, sizes in the file and in memory, and flags.
LAYOUTS = {
    b"\x7fELF\x01\x01": ("<24xII10xHH", "<III4xIII", (0, 1, 2, 3, 4, 5)),
    b"\x7fELF\x02\x01": ("<24xQQ14xHH", "<IIQQ8xQQ", (0, 2, 3, 4, 5, 1)),
}


def _read_segments(contents: bytes) -> tuple[int, list[list[int]]]:
    header, segment, order = LAYOUTS[contents[:6]]
    entry, table, stride, count = struct.unpack_from(header, contents)
    rows = [struct.unpack_from(segment, contents, table + index * stride) for index in range(count)]
    return entry, [[row[column] for column in order[1:]] for row in rows if row[0] == LOAD]


def load_elf(machine: Machine, path: str | PathLike[str]) -> int:
    """Maps a static program's segments with their rights, loads its symbols, and returns its entry."""
    contents = Path(path).read_bytes()
    try:
        entry, segments = _read_segments(contents)
    except (KeyError, struct.error, OverflowError):
        raise Error(f"{path} is not a whole, little-endian ELF file") from None
    if any(offset + stored > len(contents) or stored > size for offset, _, stored, size, _ in segments):
        raise Error(f"{path} is cut short")

    mapped_end, rights = 0, Rights.NONE
    for offset, address, stored, size, flags in (segment for segment in segments if segment[3] != 0):
        earlier_rights, rights = rights, Rights.NONE
        for flag, right in RIGHTS.items():
            rights = rights | right if flags & flag else rights
        first, end = address // PAGE * PAGE, -(-(address + size) // PAGE) * PAGE
        if first < mapped_end:  # It shares a page with the segment before.
            machine.protect(first, PAGE, earlier_rights | rights)
            first = mapped_end
        if first < end:
            machine.map(first, end - first, rights)
        machine.write(address, contents[offset:offset + stored])
        mapped_end = end
    machine.load_symbols(path, 0)
    return entry
