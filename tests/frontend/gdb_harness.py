"""Runs the real gdb against the built program."""

import re
from subprocess import DEVNULL, PIPE, STDOUT, Popen

from harness import GLASSBOX, PATIENCE, ProgramTest, read_until


class GdbTest(ProgramTest):
    def serve(self, *flags: object, address: str = "tcp::0") -> str:
        """Starts a paused machine, and returns what `target remote` takes."""
        command = [str(word) for word in (GLASSBOX, "run", "-display", "none", "-S", "-gdb", address, *flags)]
        self.machine = self.enterContext(Popen(command, stdin=DEVNULL, stderr=PIPE))
        self.addCleanup(self.machine.kill)
        assert self.machine.stderr
        notice = read_until(self.machine.stderr.fileno(), b"\n").decode()
        self.assertIn("waiting for gdb on ", notice)
        return notice.split()[-1]

    def start_gdb(self, target: str, commands: tuple[str, ...], symbols: object = "") -> Popen[bytes]:
        first = ("set remotetimeout 100", f"file {symbols}", f"target remote {target}")
        words = [word for command in (*first, *commands) for word in ("-ex", command)]
        program = ["gdb-multiarch", "-nx", "-batch", *words]
        process = self.enterContext(Popen(program, stdout=PIPE, stderr=STDOUT))
        self.addCleanup(process.kill)
        return process

    def converse(self, target: str, symbols: object, *exchanges: tuple[str, str]) -> None:
        """Each exchange is a command, and a pattern for what gdb prints in reply."""
        commands = tuple(line for command, _ in exchanges for line in (r"echo @@@\n", command))
        output = self.start_gdb(target, commands, symbols).communicate(timeout=PATIENCE)[0].decode()
        replies = output.split("@@@\n")[1:]
        self.assertEqual(len(replies), len(exchanges), output)
        for (command, pattern), reply in zip(exchanges, replies):
            self.assertRegex(reply, re.compile(pattern, re.S), f"{command}, in:\n{output}")
