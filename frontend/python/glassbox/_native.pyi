from os import PathLike
from typing import Callable, ClassVar, Sequence, final

_Bytes = bytes | bytearray | memoryview
_Path = str | PathLike[str]

class Error(Exception):
    """Bad flags, a bad file, an unknown register, memory that is not there, or a call at the wrong time."""

class _Enum:
    @property
    def name(self) -> str: ...
    @property
    def value(self) -> int: ...

@final
class Isa(_Enum):
    """An instruction set."""

    A64: ClassVar[Isa]
    A32: ClassVar[Isa]
    T32: ClassVar[Isa]
    X86_64: ClassVar[Isa]
    X86_32: ClassVar[Isa]
    X86_16: ClassVar[Isa]

@final
class Engine(_Enum):
    """What runs the guest. Both give the same results."""

    JIT: ClassVar[Engine]
    INTERPRETER: ClassVar[Engine]

@final
class Accesses(_Enum):
    """The accesses that a hook or a watchpoint is for."""

    READS: ClassVar[Accesses]
    WRITES: ClassVar[Accesses]
    BOTH: ClassVar[Accesses]

@final
class Rights(_Enum):
    """What a program may do with a page. Any right includes the right to read."""

    NONE: ClassVar[Rights]
    READ: ClassVar[Rights]
    WRITE: ClassVar[Rights]
    EXECUTE: ClassVar[Rights]
    ALL: ClassVar[Rights]
    def __or__(self, other: Rights) -> Rights: ...

@final
class Reason(_Enum):
    """Why a run has returned."""

    STEPS: ClassVar[Reason]
    ADDRESS: ClassVar[Reason]
    REQUESTED: ClassVar[Reason]
    EXCEPTION: ClassVar[Reason]
    IDLE: ClassVar[Reason]
    POWER_OFF: ClassVar[Reason]
    RESET: ClassVar[Reason]
    EXIT: ClassVar[Reason]
    CRASH: ClassVar[Reason]
    BREAKPOINT: ClassVar[Reason]
    FOUND: ClassVar[Reason]
    START_OF_HISTORY: ClassVar[Reason]
    END_OF_RECORDING: ClassVar[Reason]

@final
class ExceptionKind(_Enum):
    """What has made the CPU leave its program."""

    FAULT: ClassVar[ExceptionKind]
    INTERRUPT: ClassVar[ExceptionKind]
    SYSTEM_CALL: ClassVar[ExceptionKind]

@final
class Stop:
    """The end of a run."""

    @property
    def reason(self) -> Reason: ...
    @property
    def exit_status(self) -> int:
        """The guest's own, for Reason.EXIT."""
    @property
    def text(self) -> str:
        """What has happened, for people, where the reason alone does not say."""

@final
class MemoryAccess:
    """A load or a store."""

    @property
    def pc(self) -> int: ...
    @property
    def address(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def is_write(self) -> bool: ...
    @property
    def value(self) -> int:
        """Its first eight bytes, little-endian."""

@final
class GuestException:
    """A fault, an interrupt or a system call."""

    @property
    def kind(self) -> ExceptionKind: ...
    @property
    def pc(self) -> int: ...
    @property
    def address(self) -> int:
        """Of the access that failed, if there was one."""
    @property
    def name(self) -> str:
        """Such as "#GP(0x28)"."""

@final
class Place:
    """An address of code. What the symbols do not tell is empty."""

    @property
    def address(self) -> int: ...
    @property
    def function(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...

@final
class Variable:
    """A variable, or the result of an expression."""

    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def number(self) -> int | None:
        """Of an integer, an enum or a pointer, unsigned."""
    @property
    def address(self) -> int | None:
        """If it is in memory."""
    @property
    def size(self) -> int: ...

@final
class IrOp:
    """A line of IR."""

    @property
    def text(self) -> str: ...
    @property
    def value(self) -> int | None:
        """Once it has been computed."""
    @property
    def is_next(self) -> bool: ...

@final
class Image:
    """What a screen shows."""

    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def rgb(self) -> bytes:
        """Three bytes a pixel, row by row from the top."""

@final
class Snapshot:
    """A machine's state, in memory."""

@final
class Hook:
    """For Machine.remove()."""

@final
class Breakpoint:
    """For Machine.remove()."""

@final
class Machine:
    """A CPU or a whole board. One thread at a time may use it, and others go on while it runs."""

    @staticmethod
    def bare(isa: Isa, ram_size: int, engine: Engine = ...) -> Machine:
        """A CPU with every feature, in user mode (real mode for X86_16), and zeroed RAM from address 0."""
    @staticmethod
    def empty(isa: Isa, most_size: int = ..., engine: Engine = ...) -> Machine:
        """The same CPU with nothing mapped, and room to map so much. The default is 256 MiB."""
    @staticmethod
    def board(flags: Sequence[_Path], on_serial: Callable[[int], object] | None = None) -> Machine:
        """A board, from the flags of `glassbox run`. The callback gets each byte of its first serial port."""
    def close(self) -> None:
        """Frees its memory and its files."""
    def __enter__(self) -> Machine: ...
    def __exit__(self, *details: object) -> None: ...

    pc: int
    @property
    def steps(self) -> int: ...
    @property
    def nanoseconds(self) -> int:
        """Of virtual time."""
    def get(self, name: str) -> int:
        """A register of any width, such as "x0", "eax" or "xmm1"."""
    def set(self, name: str, value: int) -> None: ...
    def read(self, address: int, size: int) -> bytes:
        """Reading and writing ignore permissions, and call no hook."""
    def write(self, address: int, data: _Bytes) -> None: ...
    def read_physical(self, address: int, size: int) -> bytes: ...
    def write_physical(self, address: int, data: _Bytes) -> None: ...
    def map(self, address: int, size: int, rights: Rights = ...) -> None:
        """For an empty machine, in whole pages of 4 KiB. New memory holds zeros, and has all rights by default."""
    def protect(self, address: int, size: int, rights: Rights) -> None: ...
    def unmap(self, address: int, size: int) -> None: ...
    def digest(self) -> str:
        """A hash of the whole state."""
    def run(self, most_steps: int = ...) -> Stop:
        """Ctrl-C interrupts it, and an exception in a hook comes out of it."""
    def run_to(self, address: int, most_steps: int = ...) -> Stop:
        """Stops before the instruction at that address, unless it is the first."""
    def step(self) -> Stop: ...
    def stop(self) -> None:
        """From a callback, the run returns before the next instruction. From another thread, it does so soon."""
    def reset(self) -> None: ...
    def send_serial(self, data: str | bytes) -> None: ...
    def press_keys(self, keys: str) -> None:
        """As the monitor's sendkey takes them, such as "ctrl-alt-delete"."""
    def screenshot(self) -> Image: ...
    def on_code(self, first: int, last: int, callback: Callable[[int], object]) -> Hook:
        """Before each instruction in the range, with its address. A range of one address slows no other code."""
    def on_memory(
        self, first: int, last: int, accesses: Accesses, callback: Callable[[MemoryAccess], object]
    ) -> Hook:
        """After each instruction that has touched the range."""
    def on_exception(self, callback: Callable[[GuestException], object]) -> Hook:
        """A bare CPU is back at the instruction, and goes on from its pc if the answer is true."""
    def on_block(self, callback: Callable[[int], object]) -> Hook:
        """Before each block, with its address. The callback may only look at the machine, or stop it."""
    def on_slice(self, callback: Callable[[], object]) -> Hook:
        """Now and then in a long run or search."""
    def add_device(
        self,
        address: int,
        size: int,
        on_read: Callable[[int, int], int] | None = None,
        on_write: Callable[[int, int, int], object] | None = None,
    ) -> None:
        """The callbacks get an offset and a size, and the second a value. They may call only stop()."""
    def remove(self, what: Hook | Breakpoint) -> None: ...
    def snapshot(self) -> Snapshot:
        """It holds the disks, but no hook or breakpoint."""
    def restore(self, snapshot: Snapshot) -> None:
        """It costs as much as has changed. The image of a disk that can be written goes back too."""
    def save(self, path: _Path) -> None:
        """Writes a board's snapshot, for --restore."""
    def save_recording(self, path: _Path) -> None:
        """Writes a board's run since the latest snapshot() or restore(), for --replay."""
    def load_symbols(self, path: _Path, offset: int | None = None) -> None:
        """From an ELF file or a System.map."""
    def address_of(self, symbol: str) -> int: ...
    def place_of(self, address: int) -> Place: ...
    def call_stack(self) -> list[Place]:
        """The innermost frame first."""
    def evaluate(self, expression: str, frame: int = 0) -> Variable:
        """One of the debugger's expressions, such as "task->name" or "x0 + 8"."""
    def arguments(self, frame: int = 0) -> list[Variable]: ...
    def locals(self, frame: int = 0) -> list[Variable]: ...
    def break_at(self, place: str, condition: str = "") -> Breakpoint:
        """Stops a run before a function, FILE:LINE or an address."""
    def watch(self, what: str, accesses: Accesses = ..., condition: str = "") -> Breakpoint:
        """Stops a run after an access, by default a write, to a variable or to ADDRESS[,BYTES]."""
    def ir(self) -> list[IrOp]:
        """Of the instruction at pc."""
    def step_op(self) -> bool:
        """Runs one op of it, and says whether there are more."""
    def keep_history(self, most_size: int = ...) -> None:
        """From now on the machine can go back, while so many bytes suffice. The default is 1 GiB."""
    def step_back(self) -> Stop: ...
    def step_op_back(self) -> Stop: ...
    def run_back(self) -> Stop:
        """To the latest breakpoint."""
    def go_to(self, step: int) -> Stop: ...
    def go_to_last_write(self, what: str) -> Stop:
        """Of a register, a variable or ADDRESS[,BYTES]. It stops before the instruction."""
    def go_to_last_change(self, what: str) -> Stop: ...
    def command(self, line: str) -> str:
        """Carries out a command of the monitor."""

def lift(isa: Isa, code: _Bytes) -> str:
    """The IR of that code."""
