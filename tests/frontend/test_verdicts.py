"""What test programs need: verdicts, semihosting and the test devices."""

from gdb_harness import GdbTest
from harness import BUILD, ENGINES, PATIENCE, ProgramTest, Result, boot, execute, glassbox, rom

POWER_OFF = b"\x04"
CONSOLE = ("-device", "virtio-serial-device", "-device", "virtconsole,chardev=c")


def echo(text: bytes, *flags: object) -> Result:
    return boot(rom("echo.elf"), *flags, typed=text)


class Verdicts(ProgramTest):
    def test_the_first_line_that_matches_decides(self) -> None:
        rules = ("--pass-on", "^OK$", "--fail-on", "BAD", "--fail-on", r"^\xff+ error \d+")
        for text, status, printed in (
            (b"not OK\nOK\r\nBAD\n", 0, b"not OK\nOK\r\n"),
            (b"BAD\nOK\n", 6, b"BAD\n"),
            (b"\xff\xff error 12\n", 6, b"\xff\xff error 12\n"),
            (b"OK" + POWER_OFF, 0, b"OK"),
        ):
            result = echo(text, *rules)
            self.assertEqual((result.returncode, result.stdout), (status, b"ready\n" + printed), text)

    def test_a_line_that_matches_both_fails(self) -> None:
        self.assertEqual(boot(rom("hello.elf"), "--pass-on", "he", "--fail-on", "lo").returncode, 6)

    def test_a_prompt_matches_but_has_no_end_yet(self) -> None:
        self.assertEqual(echo(b"login: ", "--pass-on", "login: ").returncode, 0)
        for pattern in ("5 tests$", r"5 tests\b"):
            self.assertEqual(echo(b"5 tests", "--pass-on", pattern, "--timeout", 0.5).returncode, 124)

    def test_a_long_line_keeps_its_end_and_loses_its_start(self) -> None:
        line = b"x" + b"a" * 8190 + b"needle" + b"a" * 8000
        self.assertEqual(echo(line + POWER_OFF, "--pass-on", "aneedlea", "--fail-on", "^a").returncode, 0)
        self.assertEqual(echo(line + POWER_OFF, "--fail-on", "^a|(a*)*b").returncode, 0)

    def test_an_end_with_no_match_is_no_pass(self) -> None:
        for name, flags, status in (("hello", (), 6), ("chatter", ("--stop-after", 99), 6), ("crash", (), 4)):
            result = boot(rom(f"{name}.elf"), "--pass-on", "never", *flags)
            self.assertEqual(result.returncode, status, name)
            self.assertIn(b"no match for --pass-on", result.stderr)
        self.assert_prints(boot(rom("hello.elf"), "--fail-on", "never", "--timeout", PATIENCE), b"hello\n")

    def test_both_engines_stop_at_the_same_step(self) -> None:
        flags = ("-serial", "null", "--pass-on", "789", "-seed", 1, "--digest", "--engine")
        first, second = (boot(rom("chatter.elf"), *flags, engine) for engine in ENGINES)
        self.assertRegex(first.stderr, rb"\Adigest: steps=\d\d ")
        self.assertEqual((second.returncode, second.stderr), (0, first.stderr))

    def test_busy_and_idle_guests_time_out(self) -> None:
        for name in ("chatter", "halt"):
            result = boot(rom(f"{name}.elf"), "-serial", "null", "--pass-on", "never", "--timeout", 0.1)
            self.assertEqual(result.returncode, 124)
            self.assertIn(b"glassbox: timed out\n", result.stderr)
            self.assertEqual(result.stderr.count(b"Call stack:"), 1)

    def test_bad_flags(self) -> None:
        for flags, cause in (
            (("--pass-on", "(a"), r"missing \)"),
            (("--fail-on", "(a{999}){999}"), "repetition"),
            (("--pass-on", ""), "empty"),
            *((("--timeout", value), "seconds above zero") for value in ("0", "-1", "nan", "inf", "5s")),
            (("-device", "pc-testdev"), "virt machine does not take -device pc-testdev"),
            (("-device", "pci-testdev,membar=1G"), "membar=1G.* not supported"),
            (("-device", "virtconsole"), "needs -device virtio-serial-device"),
            (CONSOLE, 'no -chardev has the id "c"'),
            (("-chardev", "frob,id=c"), "no such backend"),
            (("-chardev", "file,id=c"), "needs path="),
            (("-semihosting-config", "target=gdb"), "target=gdb.* not supported"),
            (("-global", "a.b=c"), "not supported"),
            (("-accel", "hvf"), "use tcg"),
        ):
            self.assert_refused(boot(rom("hello.elf"), *flags), cause)


class UnderGdb(GdbTest):
    def test_gdb_is_told_the_verdict(self) -> None:
        server = self.serve("-kernel", rom("chatter.elf"), "--fail-on", "789")
        self.converse(server, rom("chatter.elf"), ("continue", "exited with code 06"))
        self.assertEqual(self.machine.wait(PATIENCE), 6)

    def test_a_paused_machine_times_out(self) -> None:
        result = boot(rom("hello.elf"), "-S", "-gdb", f"unix:{self.folder}/gdb", "--timeout", 0.1)
        self.assertEqual((result.returncode, result.stdout), (124, b""))


class Semihosting(ProgramTest):
    def test_output_and_exit(self) -> None:
        for engine in ENGINES:
            result = boot(rom("semihost.elf"), "-semihosting", "-append", "a b", "--engine", engine)
            expected = (42, b"out\n", bytes(rom("semihost.elf")) + b" a b\nerr\n")
            self.assertEqual((result.returncode, result.stdout, result.stderr), expected)

    def test_a_chardev_takes_the_console_and_verdicts_see_it(self) -> None:
        config = ("-semihosting-config", "enable=on,chardev=c,arg=one,arg=two", "-chardev", "stdio,id=c")
        self.assert_prints(boot(rom("semihost.elf"), *config, "--pass-on", "^out"), b"one two\nout\n")

    def test_it_is_off_unless_asked_for(self) -> None:
        for flags in ((), ("-semihosting-config", "enable=off")):
            self.assertEqual(boot(rom("semihost.elf"), *flags).returncode, 4)


class TestDevices(ProgramTest):
    COMMON = ("-nodefaults", "-display", "none", "-serial", "stdio", "-smp", 1, "-device", "pci-testdev")

    def test_on_the_pc(self) -> None:
        flags = "-device pc-testdev -vnc none -global kvm-pit.lost_tick_policy=discard -machine accel=tcg"
        guest = ("-bios", rom("x86/test_devices.bin"), "-debugcon", "stdio", "--pass-on", "passed|unexpected")
        for engine in ENGINES:
            result = glassbox("run", *self.COMMON, *flags.split(), *guest, "--engine", engine)
            self.assert_prints(result, b"passed\n")

    def test_the_debug_console_may_have_another_port(self) -> None:
        flags = ("-bios", rom("pc/bios.bin"), "-chardev", "stdio,id=c", "--stop-after", 100, "-device")
        for port, output in (("0xe9", b"r"), ("0x190", b"")):
            device = f"isa-debugcon,iobase={port},chardev=c"
            self.assert_prints(glassbox("run", *self.COMMON, *flags, device), output)

    def test_the_testdev_chardev_ends_the_run(self) -> None:
        flags = (*self.COMMON, "-accel", "tcg", *CONSOLE, "-chardev", "testdev,id=c")
        self.assertEqual(boot(rom("virtio.elf"), *flags).returncode, 43)

    def test_a_virtio_console_writes_to_a_file(self) -> None:
        log = self.folder / "log"
        self.assert_prints(boot(rom("virtio.elf"), *CONSOLE, "-chardev", f"file,id=c,path={log}"), b"")
        self.assertEqual(log.read_bytes(), b"21q")

    def test_the_probes_of_a_run_script_get_their_answers(self) -> None:
        for flags, answer in (
            ("--help", b"QEMU"),
            ("-machine ?", b"ARM Virtual Machine"),
            ("-machine virt -device ?", b'name "virtconsole"'),
            ("-chardev ?", b"testdev"),
            ("-kernel absent", b"could not open kernel"),
        ):
            result = execute(BUILD / "glassbox-system-aarch64", *flags.split())
            self.assertIn(answer, result.stdout + result.stderr)
