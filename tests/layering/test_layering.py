"""Each layer includes only what the architecture allows it to."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ("ir", "emu", "cpu", "devices", "frontend")

# For a file, the longest matching folder gives the layers that it may include.
MAY_INCLUDE = {
    "ir/": {"ir"},
    "emu/": {"ir", "emu"},
    "cpu/": {"ir", "emu", "cpu"},
    "devices/": {"ir", "emu", "devices"},
    "devices/boards/": {"ir", "emu", "cpu", "devices"},
    "frontend/": {"ir", "emu", "devices", "frontend"},
}
# Within these layers, a part includes only itself and the parts before it.
PARTS = {
    "emu": "base bus io processor memory code machine host time saved control debug".split(),
    "frontend": "base options commands gdb qmp vnc gui session conform ir_tool cli api python".split(),
}
# Headers that only some folders may include.
RESERVED = {
    "asmjit/": ("ir/jit/",),
    "ir/jit/": ("ir/jit/", "ir/run/", "emu/"),
    "ir/interpreter/": ("ir/", "emu/"),
    "emu/code/executor.h": ("emu/", "devices/boards/", "frontend/"),
    **{f"emu/{part}/": ("emu/", "devices/boards/", "frontend/") for part in ("machine", "host")},
    **{f"emu/{part}/": ("emu/", "frontend/") for part in ("time", "saved", "control", "debug")},
    "devices/boards/": ("devices/boards/", "frontend/"),
}


def goes_upwards(source: str, header: str) -> bool:
    """A file outside the known parts of its layer fails with ValueError."""
    layer, part = source.split("/")[:2]
    if layer not in PARTS or not header.startswith(layer + "/"):
        return False
    return PARTS[layer].index(header.split("/")[1]) > PARTS[layer].index(part)


def is_allowed(source: str, header: str) -> bool:
    layer = header.split("/")[0]
    folder = max((folder for folder in MAY_INCLUDE if source.startswith(folder)), key=len)
    if ".." in header or (layer in LAYERS and layer not in MAY_INCLUDE[folder]):
        return False
    if goes_upwards(source, header):
        return False
    return all(source.startswith(users) for prefix, users in RESERVED.items() if header.startswith(prefix))


def includes() -> dict[str, list[str]]:
    return {
        path.relative_to(ROOT).as_posix(): re.findall(
            r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M
        )
        for layer in LAYERS
        for path in (ROOT / layer).rglob("*")
        if path.suffix in (".h", ".cpp", ".inc")
    }


def reachable(source: str, graph: dict[str, list[str]]) -> set[str]:
    found, pending = set(), [source]
    while pending:
        for header in graph.get(pending.pop(), []):
            if header not in found:
                found.add(header)
                pending.append(header)
    return found


class Layering(unittest.TestCase):
    def test_every_include_is_allowed(self) -> None:
        graph = includes()
        self.assertEqual({source.split("/")[0] for source in graph}, set(LAYERS))
        wrong = [
            (source, header) for source in graph for header in graph[source] if not is_allowed(source, header)
        ]
        self.assertEqual(wrong, [])

    def test_no_header_leaks_asmjit_or_a_cpu(self) -> None:
        graph = includes()
        for prefix, users in (("asmjit/", ("ir/jit/",)), ("cpu/", ("cpu/", "devices/boards/"))):
            leaks = [
                source
                for source in graph
                if not source.startswith(users)
                and any(header.startswith(prefix) for header in reachable(source, graph))
            ]
            self.assertEqual(leaks, [], prefix)

    def test_devices_do_not_depend_on_the_layout_of_the_tlb(self) -> None:
        graph = includes()
        self.assertIn("ir/tlb_table.h", graph)
        for header in ("emu/bus/ram.h", "emu/bus/device.h", "devices/models/workshop.h"):
            self.assertIn(header, graph)
            self.assertNotIn("ir/tlb_table.h", reachable(header, graph), header)

    def test_the_rules_refuse_what_they_should(self) -> None:
        for source, header in (
            ("ir/region.h", "emu/bus/bus.h"),
            ("ir/passes/fold.cpp", "asmjit/x86.h"),
            ("emu/machine/machine.cpp", "cpu/arm/arm_cpu.h"),
            ("cpu/arm/mmu.cpp", "ir/jit/compiler.h"),
            ("devices/gic/gic.cpp", "cpu/arm/arm_cpu.h"),
            ("devices/gic/gic.cpp", "emu/host/file.h"),
            ("frontend/cli/run.cpp", "cpu/arm/model.h"),
            ("emu/memory/tlb.cpp", "emu/code/code_store.h"),
            ("emu/control/run_control.cpp", "emu/debug/debugger.h"),
            ("frontend/commands/shell.cpp", "frontend/session/session.h"),
            ("frontend/gdb/stub.cpp", "frontend/cli/subcommands.h"),
            ("emu/bus/bus.h", "../cpu/arm/model.h"),
        ):
            self.assertFalse(is_allowed(source, header), (source, header))
