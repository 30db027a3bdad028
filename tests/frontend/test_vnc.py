"""-vnc, with a real viewer, and with one that speaks just enough of RFC 6143."""

import os
import signal
import socket
import struct
from pathlib import Path

from harness import PATIENCE, execute, glassbox, read_until, rom
from test_qmp import Client


def free_display() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1]) - 5900


class Vnc(Client):
    def serve(self, address: str) -> None:
        self.begin("-kernel", rom("demo/demo.elf"), "-serial", "stdio", "-vnc", address)
        read_until(self.screen, b"crashes me")

    def view(self, path: Path) -> socket.socket:
        viewer = self.enterContext(socket.socket(socket.AF_UNIX))
        viewer.settimeout(PATIENCE)
        viewer.connect(str(path))
        self.stream = self.enterContext(viewer.makefile("rb"))
        viewer.sendall(self.stream.read(12))
        self.assertEqual(self.stream.read(2), b"\1\1")
        viewer.sendall(b"\1")
        self.assertEqual(self.stream.read(4), bytes(4))
        viewer.sendall(b"\1")
        *self.size, length = struct.unpack(">HH16xI", self.stream.read(24))
        self.assertEqual(self.stream.read(length), b"Glassbox")
        return viewer

    def test_a_real_viewer_finds_it_on_loopback(self) -> None:
        display = free_display()
        self.serve(f":{display}")
        self.assertEqual(self.do("query-vnc")["host"], "127.0.0.1")
        image = self.folder / "screen.png"

        def capture() -> bool:
            """This viewer cannot follow a change of size, and the server may yet have to learn of one."""
            execute("gvnccapture", f"127.0.0.1:{display}", image)
            return image.exists() and image.read_bytes()[16:24] == struct.pack(">II", 720, 400)

        self.await_truth(capture)
        self.assert_refused(glassbox("run", "-vnc", f":{display}"), "Address already in use")

    def test_its_picture_keys_and_clicks(self) -> None:
        self.serve(f"unix:{self.folder / 'vnc'}")
        while (viewer := self.view(self.folder / "vnc")) and self.size != [720, 400]:
            viewer.shutdown(socket.SHUT_RDWR)
        for symbol in b"aZ?":
            viewer.sendall(b"".join(struct.pack(">BB2xI", 4, is_down, symbol) for is_down in (1, 0)))
        self.await_truth(lambda: self.human("p letters_typed").split()[0] == "3")
        before = self.human("p dot_size")
        viewer.sendall(b"".join(struct.pack(">BBHH", 5, buttons, 9, 9) for buttons in (0, 1, 0)))
        self.await_truth(lambda: self.human("p dot_size") != before)

        self.do("stop")
        self.do("screendump", filename=str(self.folder / "screen.ppm"))
        wanted = (self.folder / "screen.ppm").read_bytes()[-720 * 400 * 3:]
        self.await_truth(lambda: self.picture(self.view(self.folder / "vnc")) == wanted)

    def picture(self, viewer: socket.socket) -> bytes:
        width, height = self.size
        viewer.sendall(struct.pack(">BxHi", 2, 1, 0) + struct.pack(">BB4H", 3, 0, 0, 0, width, height))
        self.assertEqual(struct.unpack(">BxH4Hi", self.stream.read(16)), (0, 1, 0, 0, width, height, 0))
        pixels = self.stream.read(4 * width * height)
        return bytes(part for pixel in zip(pixels[2::4], pixels[1::4], pixels[0::4]) for part in pixel)

    def test_the_machine_outlives_bad_viewers_and_its_server(self) -> None:
        self.serve(f"unix:{self.folder / 'vnc'}")
        self.view(self.folder / "vnc").sendall(b"\xee" * 1000)
        children = Path(f"/proc/{self.machine.pid}/task/{self.machine.pid}/children")
        os.kill(int(children.read_text()), signal.SIGSEGV)
        read_until(self.notices, b"started again")
        self.view(self.folder / "vnc")
        self.do("quit")
        self.assertEqual(self.machine.wait(PATIENCE), 0)
        self.assertFalse((self.folder / "vnc").exists())

    def test_refusals(self) -> None:
        for value, cause in (("1", "expected :DISPLAY"), (":60000", "expected"), (":1,password=on", "SSH")):
            self.assert_refused(glassbox("run", "-vnc", value), cause)
