"""The monitor, and the streams that it and the serial ports can be on."""

import os
import re
import socket
import time
from subprocess import DEVNULL, PIPE, Popen

from harness import GLASSBOX, PATIENCE, ProgramTest, boot, execute, glassbox, read_until, rom

PROMPT = b"(qemu) "
# It copies scan codes to the second serial port, and that port's input to the first.
RELAY = b"""
org 0x7c00
    cli
    mov al, '>'
    mov dx, 0x3f8
    out dx, al
next:
    in al, 0x64
    test al, 1
    jz line
    in al, 0x60
    mov dx, 0x2f8
    out dx, al
line:
    mov dx, 0x2fd
    in al, dx
    test al, 1
    jz next
    mov dl, 0xf8
    in al, dx
    inc dh
    out dx, al
    jmp next
times 510 - ($ - $$) db 0
dw 0xaa55
"""


class Conversation(ProgramTest):
    def launch(self, *flags: object) -> None:
        command = [str(word) for word in (GLASSBOX, "run", "-display", "none", *flags)]
        self.machine = self.enterContext(Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0))
        self.addCleanup(self.machine.kill)
        assert self.machine.stdin and self.machine.stdout and self.machine.stderr
        self.keys, self.screen = self.machine.stdin.fileno(), self.machine.stdout.fileno()
        self.notices = self.machine.stderr.fileno()

    def say(self, typed: bytes, ending: bytes = PROMPT) -> str:
        os.write(self.keys, typed)
        return read_until(self.screen, ending).decode()

    def ask_until(self, command: bytes, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, answer := self.say(command)):
            self.assertLess(time.monotonic(), deadline, answer)

    def call(self) -> socket.socket:
        """Connects to the server that the machine announces next."""
        host, port = read_until(self.notices, b"\n").split()[-1].decode().split(":")
        self.assertEqual(host, "127.0.0.1")
        return self.enterContext(socket.create_connection((host, int(port))))


class Monitor(Conversation):
    def test_ctrl_a_c_leads_to_it_and_back(self) -> None:
        self.launch("-kernel", rom("echo.elf"), "-serial", "mon:stdio")
        self.say(b"", b"ready")
        self.say(b"\x01c")
        self.assertRegex(self.say(b"info registers\r"), r"x19 +0+9000000")
        self.assertIn("0000000009000fe0: 0x00000011 0x00000010", self.say(b"xp /2xw 0x9000fe0\r"))
        self.assertRegex(self.say(b"x/2i $pc - 4\r"), "wfi")
        self.assertIn("The MMU is off", self.say(b"walk\r"))
        self.assertRegex(self.say(b"ir\r"), "mark")
        self.assertIn("0x2a", self.say(b"p 6 * 8\x7f7\r"))
        self.assertIn("0x2a", self.say(b"\x1b[A\r"))
        self.assertIn("no screen", self.say(b"screendump x\r"))
        self.assertIn('did you mean "cont"', self.say(b"cnot\r"))
        self.assertIn("at most 65536", self.say(b"x /99999999999x 0\r"))
        self.say(b"stop\r")
        self.say(b"\x01cheld\x01c")
        self.assertRegex(self.say(b"info status\r"), r"\Ainfo status\s+VM status: paused")
        self.say(b"cont\r", b"held")
        self.say(b"system_reset\r", b"ready")
        os.write(self.keys, b"quit\r")
        self.assertEqual(self.machine.wait(PATIENCE), 0)

    def test_no_shutdown_keeps_a_machine_to_look_at(self) -> None:
        for more in ((), ("-gdb", "tcp::0")):
            with self.subTest(more=more):
                self.launch("-kernel", rom("hello.elf"), "-monitor", "stdio", "-no-shutdown", "-S", *more)
                self.say(b"")
                self.assertRegex(self.say(b"info status\n"), r"paused\r")
                for _ in range(2):
                    self.say(b"c\n")
                    self.ask_until(b"info status\n", r"paused \(shutdown\)")
                    self.assertIn("needs a system_reset", self.say(b"c\n"))
                    self.say(b"system_reset\n")
                os.write(self.keys, b"q\n")
                self.assertEqual(self.machine.wait(PATIENCE), 0)

    def test_keys_the_screen_and_a_second_port_are_recorded(self) -> None:
        sector, recording = self.folder / "relay.img", self.folder / "recording"
        execute("nasm", self.save("relay.asm", RELAY), "-o", sector)
        first = "-serial none -chardev stdio,id=c,mux=on,signal=off -serial chardev:c -mon chardev=c".split()
        self.launch(sector, *first, "-serial", "tcp::0,server=on", "--record", recording)
        second = self.call()
        self.say(b"", b">")
        second.sendall(b"two")
        self.say(b"", b"two")
        self.say(b"\x01c")
        self.say(b"sendkey shift-a\r")
        self.assertEqual(read_until(second.fileno(), b"\xaa"), b"\x2a\x1e\x9e\xaa")  # In set 1.
        self.say(b"screendump %s\r" % bytes(self.folder / "screen"))
        self.assertRegex((self.folder / "screen").read_bytes()[:20], rb"\AP6\s720 400\s255\s")
        self.say(b"screendump %s -f png\r" % bytes(self.folder / "screen"))
        self.assertEqual((self.folder / "screen").read_bytes()[:4], b"\x89PNG")
        self.assertIn("choose png or ppm", self.say(b"screendump x -f gif\r"))
        self.say(b"system_reset\r", b"\n(qemu) >")
        os.write(self.keys, b"q\r")
        self.assertEqual(self.machine.wait(PATIENCE), 0)
        self.assert_prints(glassbox("run", "--replay", recording), b">two>")


class Streams(Conversation):
    def test_a_server_takes_one_caller_after_another(self) -> None:
        path = str(self.folder / "socket")
        backend = f"socket,id=s,path={path},server=on"
        self.launch("-kernel", rom("echo.elf"), "-chardev", backend, "-serial", "chardev:s")
        read_until(self.notices, b"waits for a connection")
        for greeting in (b"ready\n", b""):
            with socket.socket(socket.AF_UNIX) as caller:
                caller.connect(path)
                caller.sendall(b"abc")
                self.assertEqual(read_until(caller.fileno(), b"abc"), greeting + b"abc")

    def test_each_caller_of_the_monitor_gets_one_prompt_and_an_empty_line(self) -> None:
        for wait in ("off", "on"):
            self.launch("-kernel", rom("echo.elf"), "-monitor", f"tcp::0,server=on,wait={wait}")
            caller = self.call()
            address = caller.getpeername()
            for _ in range(2):
                self.assertEqual(read_until(caller.fileno(), PROMPT), PROMPT)
                caller.sendall(b"p 42\r")
                self.assertEqual(read_until(caller.fileno(), PROMPT), b"p 42\r\n0x2a\r\n" + PROMPT)
                caller.sendall(b"half")
                read_until(caller.fileno(), b"half")
                caller.close()
                caller = self.enterContext(socket.create_connection(address))

    def test_telnet_commands_stay_out_of_the_data(self) -> None:
        self.launch("-kernel", rom("echo.elf"), "-serial", "telnet::0,server")
        caller = self.call()
        self.assertIn(b"\xff\xfb\x01", read_until(caller.fileno(), b"ready\n"))
        caller.sendall(b"a\xff\xfd\x01b\xff\xfa\x1f\x00\x50\xff\xf0\xff\xff\r\x00!")
        self.assertEqual(read_until(caller.fileno(), b"!"), b"ab\xff\xff\r!")

    def test_a_client(self) -> None:
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.launch("-kernel", rom("echo.elf"), "-serial", f"tcp:127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as line:
            line.sendall(b"abc\x04")
            self.assertEqual(read_until(line.fileno(), b"abc"), b"ready\nabc")
        self.assertEqual(self.machine.wait(PATIENCE), 0)

    def test_a_pty_can_be_opened_again(self) -> None:
        self.launch("-kernel", rom("echo.elf"), "-serial", "pty")
        found = re.fullmatch(r"char device redirected to (\S+) \(label serial0\)\n", self.say(b"", b"\n"))
        assert found
        for word in (b"one\r", b"two\r"):
            terminal = os.open(found[1], os.O_RDWR | os.O_NOCTTY)
            os.write(terminal, word)
            self.assertEqual(read_until(terminal, word).removeprefix(b"ready\n"), word)
            os.close(terminal)

    def test_a_file_is_appended_to(self) -> None:
        log = self.save("log", b"old\n")
        flags = ("-chardev", f"file,id=f,path={log},append=on", "-serial", "chardev:f")
        self.assert_prints(boot(rom("hello.elf"), *flags), b"")
        self.assertEqual(log.read_bytes(), b"old\n" + boot(rom("hello.elf")).stdout)


class OtherFlags(ProgramTest):
    def test_the_date(self) -> None:
        seeded = boot(rom("date.elf"), "-seed", 1).stdout
        self.assert_prints(boot(rom("date.elf"), "-rtc", "base=2024-01-01,clock=vm"), seeded)
        later = boot(rom("date.elf"), "-seed", 1, "-rtc", "base=2024-01-01T00:00:01")
        self.assertNotEqual(later.stdout, seeded)

    def test_not_sleeping_changes_nothing_for_the_guest(self) -> None:
        both = ((), ("-icount", "0,sleep=off"))
        runs = [boot(rom("timer.elf"), "-seed", 1, "--digest", *flags) for flags in both]
        self.assertEqual(len({(run.returncode, run.stdout, run.stderr) for run in runs}), 1)

    def test_kvm_gets_a_warning(self) -> None:
        for flags in ("-enable-kvm", "-accel kvm", "-machine accel=kvm"):
            result = boot(rom("hello.elf"), *flags.split(), "-name", "guest=a")
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr, rb"\Aglassbox: warning: KVM is not used[^\n]*\n\Z")

    def test_the_name_server_may_lie_outside_the_network(self) -> None:
        result = boot(rom("hello.elf"), "-nic", "user,dns=192.0.2.53")
        self.assert_prints(result, boot(rom("hello.elf")).stdout)

    def test_resets_are_logged(self) -> None:
        result = boot(rom("reset.elf"), "-d", "cpu_reset", "--stop-after", 10_000)
        # The guest counts its boots in x2.
        entry = rb"(?s)CPU Reset \(CPU 0\) at step \d+, in AArch64 EL1.*?x2 +0*(\d)\n"
        self.assertEqual(re.findall(entry, result.stderr), [b"1", b"2"])

    def test_the_pid_file(self) -> None:
        path = self.folder / "pid"
        process = self.start(rom("hello.elf"), "-pidfile", str(path), stdin=DEVNULL, stdout=DEVNULL)
        process.wait(PATIENCE)
        self.assertEqual(path.read_text(), f"{process.pid}\n")

    def test_makefiles_find_gdb_in_the_help(self) -> None:
        self.assertRegex(glassbox("run", "-help").stdout, rb"\n-gdb ")
