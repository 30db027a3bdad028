"""The Python package, and its examples."""

import gc
import os
import shlex
import signal
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from typing import Callable

import harness
from debian import GUESTS, needs_guests
from harness import BUILD, PATIENCE, ProgramTest, execute, read_until, rom

os.environ["PYTHONPATH"] = str(BUILD / "python")
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
sys.path.insert(0, os.environ["PYTHONPATH"])

from glassbox import Accesses, Engine, Error, Guest, Isa, Machine, NoMatch, Reason, Rights  # noqa: E402
from glassbox import load_elf  # noqa: E402

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"
PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
CODE, DATA = 0x40_0000, 0x7FFF_0000_0000
# again: add [rdi], rcx; dec rcx; jnz again
SUM = bytes.fromhex("48010f48ffc975f8")
END = CODE + len(SUM)


def summer(count: int, engine: Engine = Engine.JIT) -> Machine:
    machine = Machine.empty(Isa.X86_64, engine=engine)
    machine.map(CODE, 4096, Rights.EXECUTE)
    machine.map(DATA, 4096, Rights.WRITE)
    machine.write(CODE, SUM)
    machine.set("rdi", DATA)
    machine.set("rcx", count)
    machine.pc = CODE
    return machine


def total(machine: Machine) -> int:
    return int.from_bytes(machine.read(DATA, 8), "little")


class BareMachines(ProgramTest):
    def test_memory_has_rights_and_snapshots_hold_them(self) -> None:
        machine = summer(100)
        start = machine.snapshot()
        machine.protect(DATA, 4096, Rights.READ)
        stop = machine.run_to(END)
        self.assertEqual((stop.reason, machine.pc), (Reason.EXCEPTION, CODE))
        self.assertIn("#PF", stop.text)
        machine.unmap(DATA, 4096)
        self.assertRaises(Error, total, machine)
        machine.restore(start)
        self.assertEqual((machine.run_to(END).reason, total(machine)), (Reason.ADDRESS, 5050))

    def test_each_instruction_set_runs_at_a_high_address(self) -> None:
        for isa, address, code, name in (
            (Isa.A64, 0xFFFF_8000_0000_0000, "00040091", "x0"),
            (Isa.A32, 0xFFFF_0000, "010080e2", "r0"),
            (Isa.T32, 0xC000_0000, "0130", "r0"),
            (Isa.X86_64, 0xFFFF_FFFF_8100_0000, "48ffc0", "rax"),
            (Isa.X86_32, 0xC000_0000, "40", "eax"),
        ):
            with self.subTest(isa), Machine.empty(isa) as machine:
                machine.map(address, 4096)
                machine.write(address, bytes.fromhex(code))
                machine.set(name, 41)
                machine.pc = address
                self.assertEqual((machine.step().reason, machine.get(name)), (Reason.STEPS, 42))

    def test_a_hook_sees_each_block_on_both_engines(self) -> None:
        for engine in (Engine.JIT, Engine.INTERPRETER):
            machine = summer(50_000, engine)
            blocks: list[int] = []
            machine.on_block(blocks.append)
            machine.run_to(END)
            self.assertEqual(blocks.count(CODE), 50_000)
            self.assertLessEqual(set(blocks), {CODE, END})

    def test_it_goes_backwards(self) -> None:
        machine = summer(1000)
        machine.keep_history()
        machine.run_to(END)
        digest = machine.digest()
        self.assertEqual(machine.go_to_last_write(f"{DATA},8").reason, Reason.FOUND)
        self.assertEqual((machine.pc, machine.get("rcx"), total(machine)), (CODE, 1, 500_499))
        machine.step_back()
        self.assertEqual(machine.pc, CODE + 6)
        machine.break_at(str(CODE), "rcx == 900")
        self.assertEqual((machine.run_back().reason, machine.get("rcx")), (Reason.BREAKPOINT, 900))
        machine.go_to(3000)
        self.assertEqual(machine.digest(), digest)

    def test_it_steps_through_ir(self) -> None:
        machine = summer(0x1234)
        self.assertEqual({op.value for op in machine.ir()}, {None})
        values: set[int | None] = set()
        while machine.step_op():
            values |= {op.value for op in machine.ir()}
        self.assertLessEqual({DATA, 0x1234}, values)
        self.assertEqual((machine.pc, total(machine)), (CODE + 3, 0x1234))

    def test_an_exception_in_a_hook_reaches_the_caller_and_the_machine_goes_on(self) -> None:
        def fail(*details: object) -> None:
            raise LookupError("mine")

        for add in (
            lambda machine: machine.on_code(CODE + 3, CODE + 3, fail),
            lambda machine: machine.on_block(fail),
            lambda machine: machine.on_memory(DATA, DATA, Accesses.WRITES, fail),
        ):
            machine = summer(100)
            hook = add(machine)  # type: ignore[no-untyped-call]
            self.assertRaisesRegex(LookupError, "mine", machine.run_to, END)
            machine.remove(hook)
            machine.run_to(END)
            self.assertEqual(total(machine), 5050)

    def test_other_threads_go_on_and_may_only_stop_it(self) -> None:
        machine, has_begun = summer(0), threading.Event()
        machine.on_slice(has_begun.set)
        reasons = []
        runner = threading.Thread(target=lambda: reasons.append(machine.run().reason), daemon=True)
        runner.start()
        has_begun.wait(PATIENCE)
        self.assertRaisesRegex(Error, "another thread", machine.get, "rax")
        self.assertRaisesRegex(Error, "while it runs", machine.close)
        machine.stop()
        runner.join(PATIENCE)
        self.assertEqual(reasons, [Reason.REQUESTED])

    def test_ctrl_c_interrupts_a_run(self) -> None:
        script = "import signal, test_python as t; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        script += "m = t.summer(0); print('go', flush=True); m.run()"
        command = [sys.executable, "-c", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            assert child.stdout
            read_until(child.stdout.fileno(), b"go")
            child.send_signal(signal.SIGINT)
            self.assertIn(b"KeyboardInterrupt", child.communicate(timeout=PATIENCE)[1])

    def test_a_machine_that_its_hook_refers_to_is_collected(self) -> None:
        class Owner:
            def __init__(self) -> None:
                self.machine = summer(1)
                self.machine.on_block(lambda address: self)

        owner = weakref.ref(Owner())
        gc.collect()
        self.assertIsNone(owner())

    def test_bad_arguments_name_their_cause(self) -> None:
        machine, closed = summer(10), summer(10)
        closed.close()
        running = summer(10)
        running.on_block(lambda address: running.run())
        actions: dict[str, Callable[[], object]] = {
            "rxa": lambda: machine.get("rxa"),
            "more than 8 bits": lambda: machine.set("al", 256),
            "0x5000": lambda: machine.read(0x5000, 1),
            "mapped already": lambda: machine.map(CODE, 4096),
            "pages": lambda: machine.map(1, 4096),
            "no memory left": lambda: machine.map(1 << 32, 1 << 40),
            "history": machine.step_back,
            "screen": machine.screenshot,
            "nobody": lambda: machine.address_of("nobody"),
            "No such file": lambda: machine.load_symbols("/nowhere"),
            "ELF": lambda: load_elf(machine, __file__),
            "other": lambda: Machine.bare(Isa.A64, 1 << 20).restore(machine.snapshot()),
            "-frob": lambda: Machine.board(["-frob"]),
            "closed": closed.run,
            "callback": running.run,
        }
        for cause, action in actions.items():
            with self.subTest(cause):
                self.assertRaisesRegex(Error, cause, action)
        self.assertRaises((Error, MemoryError), machine.read, DATA, 1 << 60)
        self.assertRaises(TypeError, machine.run, -1)
        machine.run_to(END)
        self.assertEqual(total(machine), 55)


class Boards(ProgramTest):
    def test_it_types_and_waits(self) -> None:
        with Guest(["-M", "virt", "-kernel", rom("echo.elf")]) as guest:
            guest.wait_for("ready")
            start = guest.snapshot()
            guest.type("one")
            guest.wait_for("(?i)one")
            self.assertRaisesRegex(NoMatch, "nothing matched 'two'", guest.wait_for, "two", 0.1)
            guest.restore(start)
            self.assertNotIn("one", guest.output.lower())

    def test_it_presses_keys_and_sees_the_screen(self) -> None:
        with Guest(["-kernel", rom("demo/demo.elf")]) as guest:
            guest.wait_for("crashes me")
            guest.press("q")
            guest.wait_for("q")
            self.assertEqual(guest.machine.evaluate("letters_typed").number, 1)
            guest.screenshot(self.folder / "a screen.png")
            self.assertEqual((self.folder / "a screen.png").read_bytes()[:4], b"\x89PNG")
            image = guest.machine.screenshot()
            self.assertEqual((image.width, image.height, len(image.rgb)), (720, 400, 720 * 400 * 3))

    def test_a_failing_test_leaves_a_recording_that_replays(self) -> None:
        suite = f"""if True:
            from glassbox.testing import guest_fixture
            guest = guest_fixture(["-kernel", "{rom('echo.elf')}"], lambda it: it.wait_for("ready"))
            def test_good(guest):
                guest.type("abc")
                guest.wait_for("(?i)abc")
            def test_bad(guest):
                guest.type("xyz")
                assert guest.wait_for("(?i)xyz") == ""
        """
        path = self.save("test_it.py", suite.encode())
        output = execute(*PYTEST, "--basetemp", self.folder / "t", path).stdout.decode()
        self.assertIn("1 failed, 1 passed", output)
        (line,) = (line for line in output.splitlines() if "glassbox debug --replay" in line)
        replay = harness.glassbox("run", "-nographic", "--replay", shlex.split(line.partition(": ")[2])[-1])
        self.assertEqual((replay.returncode, replay.stdout.lower()[-3:]), (0, b"xyz"), replay.stderr)


class Examples(ProgramTest):
    def test_those_on_a_program(self) -> None:
        program = self.folder / "program.elf"
        recipe = (EXAMPLES / "program.c").read_text().splitlines()[1].split()[1:-3]
        subprocess.run([*recipe, EXAMPLES / "program.c", "-o", program], check=True)
        for name, pattern in {
            "call_function": r"\Agcd\(a=1071, b=462\)\ngcd\(a=462, b=147\)\n.*\n= 21\n\Z",
            "fuzz": r"\Ab'GB/\\x00' crashes parse at line \d+: #DE",
            "who_wrote": r"but is 56\nit was written by keep_score, called by play\nin round 8\n",
        }.items():
            result = execute(sys.executable, EXAMPLES / f"{name}.py", program)
            self.assertRegex(result.stdout.decode(), f"(?s){pattern}", result.stderr)

    @needs_guests
    def test_the_kernel_s_suite(self) -> None:
        disk, files = self.save("disk.img", bytes(1 << 20)), GUESTS / "amd64"
        settings = (f"KERNEL={files / 'kernel'}", f"INITRD={files / 'small.cpio'}", f"DISK={disk}")
        result = execute("env", *settings, *PYTEST, "-x", EXAMPLES / "test_kernel.py")
        self.assertIn("103 passed", result.stdout.decode())
        self.assertEqual(disk.read_bytes(), bytes(1 << 20))
