"""QMP, and the monitor's commands that came with it. Expected forms are those of QMP's specification."""

import json
import socket
import struct
import time
from typing import Any, Callable

from harness import PATIENCE, execute, glassbox, read_until, rom
from test_monitor import RELAY, Conversation

# At each key it prints the first byte of the floppy, or ! if that fails. It prints N at an NMI, and switches
# off when it sees the power button.
PANEL = b"""
org 0x7c00
    mov word [8], nmi
    mov word [10], 0
    mov al, '>'
say:
    mov dx, 0x3f8
    out dx, al
next:
    mov dx, 0x601
    in al, dx
    test al, 1
    jnz off
    mov dx, 0x3fd
    in al, dx
    test al, 1
    jz next
    mov dl, 0xf8
    in al, dx
    mov bp, 3
retry:
    mov ax, 0x201
    mov bx, 0x8000
    mov cx, 1
    mov dx, 0
    int 0x13
    mov al, [0x8000]
    jnc say
    mov ah, 0
    int 0x13
    dec bp
    jnz retry
    mov al, '!'
    jmp say
off:
    mov dx, 0x604
    mov ax, 0x2000
    out dx, ax
nmi:
    pusha
    mov dx, 0x3f8
    mov al, 'N'
    out dx, al
    popa
    iret
times 510 - ($ - $$) db 0
dw 0xaa55
"""


class Client(Conversation):
    def connect(self, *flags: object) -> None:
        self.launch("-qmp", "tcp::0,server=on,wait=off", *flags)
        self.socket = self.call()
        self.socket.settimeout(PATIENCE)
        self.lines = self.enterContext(self.socket.makefile("rb"))
        self.events: list[Any] = []
        self.greeting = json.loads(self.lines.readline())

    def send(self, text: bytes) -> Any:
        self.socket.sendall(text)
        while "event" in (message := json.loads(self.lines.readline())):
            self.events.append(message)
        return message

    def attempt(self, command: str, arguments: object) -> Any:
        return self.send(json.dumps({"execute": command, "arguments": arguments}).encode())

    def do(self, command: str, **arguments: object) -> Any:
        reply = self.attempt(command, {name.replace("_", "-"): value for name, value in arguments.items()})
        self.assertIn("return", reply)
        return reply["return"]

    def begin(self, *flags: object) -> None:
        self.connect(*flags)
        self.do("qmp_capabilities")

    def human(self, line: str) -> str:
        return str(self.do("human-monitor-command", command_line=line))

    def next_event(self) -> tuple[str, Any]:
        event = self.events.pop(0) if self.events else json.loads(self.lines.readline())
        self.assertEqual(set(event["timestamp"]), {"seconds", "microseconds"})
        return event["event"], event.get("data")

    def await_truth(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)

    def sector(self, source: bytes) -> str:
        result = execute("nasm", self.save("sector.asm", source), "-o", self.folder / "sector.img")
        self.assertEqual(result.returncode, 0, result.stderr)
        return f"file={self.folder / 'sector.img'},format=raw"


class Protocol(Client):
    def test_negotiation_ids_and_errors(self) -> None:
        self.connect("-kernel", rom("echo.elf"), "-S")
        self.assertEqual(set(self.greeting["QMP"]), {"version", "capabilities"})
        self.assertEqual(self.attempt("stop", {})["error"]["class"], "CommandNotFound")
        self.assertIn("not available", self.attempt("qmp_capabilities", {"enable": ["oob"]})["error"]["desc"])
        reply = self.send(b"{'execute': 'qmp_capabilities', 'id': ['\"}\\'']}")
        self.assertEqual(reply, {"return": {}, "id": ["\"}'"]})
        for text, kind, cause in (
            (b'{"execute": "qmp_capabilities"}', "CommandNotFound", "already"),
            (b'{"execute": "frob"}', "CommandNotFound", "frob"),
            (b'{"execute": 1}', "GenericError", "execute"),
            (b'{"execute": "stop", "x": 1}', "GenericError", "'x' is unexpected"),
            (b'{"execute": "stop", "arguments": []}', "GenericError", "object"),
            (b'{"execute": "pmemsave", "arguments": {"val": "0"}}', "GenericError", "val|size|filename"),
            (b'{"execute": "inject-nmi"}', "GenericError", "no NMI"),
            (b'{"execute": "eject", "arguments": {"device": "x"}}', "DeviceNotFound", "'x'"),
            (b"[1]", "GenericError", "object"),
            (b'{"a" 1}', "GenericError", "JSON"),
            (b'{"a": "\xc3"}', "GenericError", "JSON"),
            (b'{"execute": "sto\xff', "GenericError", "JSON"),
            (b"[" * 100_000 + b"]" * 100_000, "GenericError", "at most"),
            (b'{"a": "' + b"x" * 3_000_000 + b'"}', "GenericError", "at most"),
        ):
            with self.subTest(text[:50]):
                error = self.send(text)["error"]
                self.assertEqual(error["class"], kind)
                self.assertRegex(error["desc"], cause)
        status = {"running": False, "singlestep": False, "status": "prelaunch"}
        self.assertEqual(self.do("query-status"), status)

    def test_no_command_crashes_on_odd_arguments(self) -> None:
        self.begin("-kernel", rom("echo.elf"), "-S")
        names = "keys events val size filename cpu-index protocol paging device command-line format".split()
        values: list[object] = [None, -1, 1 << 70, 0.5, "", "\0", [], [0], [{}], {}, True]
        for command in (each["name"] for each in self.do("query-commands") if each["name"] != "quit"):
            for value in values:
                for name in names:
                    self.assertIn(list(self.attempt(command, {name: value})), (["return"], ["error"]))

    def test_events_tell_of_the_machine_s_life(self) -> None:
        self.begin("-kernel", rom("hello.elf"), "-S", "-no-shutdown", "-name", "vm")
        self.assertEqual(self.do("query-name") | self.do("query-target"), {"name": "vm", "arch": "aarch64"})
        self.do("cont")
        shutdown = ("SHUTDOWN", {"guest": True, "reason": "guest-shutdown"})
        self.assertEqual([self.next_event() for _ in range(3)], [("RESUME", None), shutdown, ("STOP", None)])
        self.assertEqual(self.do("query-status")["status"], "shutdown")
        self.do("system_reset")
        self.assertEqual(self.next_event(), ("RESET", {"guest": False, "reason": "host-qmp-system-reset"}))
        self.do("quit")
        self.assertEqual(self.next_event(), ("SHUTDOWN", {"guest": False, "reason": "host-qmp-quit"}))
        self.assertEqual(self.machine.wait(PATIENCE), 0)

    def test_a_guest_s_reset_is_an_event_and_each_caller_negotiates(self) -> None:
        self.begin("-kernel", rom("reset.elf"), "-S", "-no-shutdown")
        self.do("cont")
        self.next_event()
        self.assertEqual(self.next_event(), ("RESET", {"guest": True, "reason": "guest-reset"}))
        address = self.socket.getpeername()
        self.lines.close()
        self.socket.close()
        with socket.create_connection(address) as second, second.makefile("rb") as lines:
            second.sendall(b'{"execute": "stop"}')
            self.assertIn("QMP", json.loads(lines.readline()))
            self.assertIn("error", json.loads(lines.readline()))


class Commands(Client):
    def test_keys(self) -> None:
        keys = self.folder / "keys"
        self.begin("-drive", self.sector(RELAY), "-serial", "stdio", "-serial", f"file:{keys}")
        read_until(self.screen, b">")
        self.do("send-key", keys=[{"type": "qcode", "data": "ctrl"}, {"type": "number", "data": 0xC8}])
        press = {"down": True, "key": {"type": "qcode", "data": "a"}}
        self.do("input-send-event", events=[{"type": "key", "data": press}])
        self.await_truth(lambda: keys.read_bytes() == bytes.fromhex("1de048e0c89d1e"))

    def test_a_click_reaches_the_guest(self) -> None:
        self.begin("-kernel", rom("demo/demo.elf"), "-serial", "stdio")
        read_until(self.screen, b"crashes me")
        before = self.human("p dot_size")
        self.do("input-send-event", events=[{"type": "rel", "data": {"axis": "x", "value": 300}}])
        self.do("input-send-event", events=[{"type": "btn", "data": {"button": "left", "down": True}}])
        self.human("mouse_button 0")
        self.await_truth(lambda: self.human("p dot_size") != before)
        absolute = {"events": [{"type": "abs", "data": {"axis": "x", "value": 1}}]}
        self.assertIn("tablet", self.attempt("input-send-event", absolute)["error"]["desc"])

    def test_dumps(self) -> None:
        self.begin("-kernel", rom("demo/demo.elf"), "-m", 16, "-smp", 2, "-serial", "stdio")
        read_until(self.screen, b"crashes me")
        self.do("stop")
        odd, core = self.folder / ' a "b" -f \\', self.folder / "core"
        self.do("screendump", filename=str(odd))
        self.assertEqual(odd.read_bytes()[:11], b"P6\n720 400\n")
        self.do("memsave", val=int(self.human("p (long)&dot_size").split()[0], 0), size=4, filename=str(odd))
        self.assertEqual(odd.read_bytes(), struct.pack("<f", 0.055))
        self.assertIn("no memory", self.human(f"memsave 0x700000000000 1 {odd}"))
        self.assertIn("kernel", self.human(f"pmemsave 0 1 {rom('demo/demo.elf')}"))
        self.assertEqual(len(odd.read_bytes()), 4)
        self.do("dump-guest-memory", paging=False, protocol=f"file:{core}")
        self.assertEqual(self.do("query-dump")["total"], core.stat().st_size)
        questions = ("-ex", "bt", "-ex", "p dot_size")
        seen = execute("gdb-multiarch", "-batch", rom("demo/demo.elf"), core, *questions)
        self.assertRegex(seen.stdout.decode(), r"(?s)LWP 2.* in main .*= 0.05")

    def test_media_and_buttons_replay(self) -> None:
        floppies = [self.save("A.img", b"A" * 1474560), self.save("B.img", b"B" * 737280)]
        discs = [self.save(f"{name}.iso", name.encode() * 65536) for name in "CD"]
        recording, snapshot = self.folder / "run", self.folder / "snapshot"
        drives = ("-drive", self.sector(PANEL), "-fda", floppies[0], "-cdrom", discs[0], "-boot", "c")
        self.begin(*drives, "-serial", "stdio", "--record", recording)
        read_until(self.screen, b">")
        self.say(b"f", b"A")
        for floppy in (floppies[1], floppies[0], floppies[1]):
            self.do("blockdev-change-medium", device="floppy0", filename=str(floppy))
            self.say(b"f", floppy.stem.encode())
        self.do("eject", device="floppy0")
        self.say(b"f", b"!")
        self.assertIn("No such file", self.human("change ide1-cd0 /nowhere"))
        self.assertEqual(self.human(f"change ide1-cd0 {discs[1]}"), "")
        inserted = [each.get("inserted", {}).get("file") for each in self.do("query-block")]
        self.assertEqual(inserted, [str(discs[1]), None])
        self.assertEqual(self.human(f"savevm {snapshot}"), "")
        self.do("inject-nmi")
        read_until(self.screen, b"N")
        self.do("system_powerdown")
        self.assertEqual([self.next_event()[0], self.next_event()[0]], ["POWERDOWN", "SHUTDOWN"])
        self.assertEqual(self.machine.wait(PATIENCE), 0)

        restored = glassbox("run", "--restore", f"{snapshot}.gbx", "-display", "none", "--timeout", 0.1)
        self.assertIn(b"is not in the snapshot", restored.stderr)
        floppies[1].unlink()
        self.assert_prints(glassbox("run", "--replay", recording, "-serial", "stdio"), b">ABAB!N")

    def test_the_power_button_of_virt_is_pin_3_of_its_gpio(self) -> None:
        self.begin("-kernel", rom("echo.elf"), "-S")
        self.assertIn(": 0x00", self.human("xp /1xb 0x90303fc"))
        self.do("system_powerdown")
        self.assertIn(": 0x08", self.human("xp /1xb 0x90303fc"))
        self.do("cont")
        self.await_truth(lambda: ": 0x00" in self.human("xp /1xb 0x90303fc"))

    def test_loadvm_brings_back_memory_and_disks(self) -> None:
        disk = self.save("disk.img", rom("sectors/notebook.img").read_bytes().ljust(1 << 20, b"\0"))
        self.begin("-drive", f"file={disk},format=raw", "-S")
        before = disk.read_bytes(), self.human("info registers")
        self.assertEqual(self.human(f"savevm {self.folder / 'start'}"), "")
        self.do("cont")
        self.await_truth(lambda: "aa55" in self.human("xp /1xh 0x7dfe"))
        self.do("stop")
        self.assertIn("saved no", self.human("loadvm other"))
        self.assertEqual(self.human(f"loadvm {self.folder / 'start'}"), "")
        self.assertEqual((disk.read_bytes(), self.human("info registers")), before)
        self.assertIn("0x0000", self.human("xp /1xh 0x7dfe"))
