"""Times the Python package beside Unicorn's. It is a benchmark, and no test."""

import time
from typing import Any, Callable

import unicorn  # type: ignore[import]
from glassbox import Isa, Machine

CODE, DATA, DATA_SIZE = 0x1000, 0x8000, 0x2000
RUNS, CALLS, HOOKED_ROUNDS = 7, 20_000, 300_000
# The loops of main.cpp, of eight instructions: the code, and the registers for the count and the array.
LOOPS = {
    Isa.A64: ("237862f8630000ca840c029b247822f84204009142244092000400f121ffff54", "x0", "x1"),
    Isa.X86_64: ("486bc021480304d74831c8488904d7ffc281e2ff03000048ffc975e4", "rcx", "rdi"),
}


def best_seconds(*actions: Callable[[], object]) -> list[float]:
    """They take turns, so that a slow spell of the host's falls on all alike."""
    best = [float("inf")] * len(actions)
    for _ in range(RUNS):
        for index, action in enumerate(actions):
            start = time.perf_counter()
            action()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def prepare(isa: Isa, rounds: int) -> tuple[Machine, Any, int]:
    text, counter, array = LOOPS[isa]
    code = bytes.fromhex(text)
    ours = Machine.empty(isa)
    if isa == Isa.A64:
        theirs, names = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM), vars(unicorn.arm64_const)
    else:
        theirs, names = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64), vars(unicorn.x86_const)
    for address, size in ((CODE, 0x1000), (DATA, DATA_SIZE)):
        ours.map(address, size)
        theirs.mem_map(address, size)
    ours.write(CODE, code)
    theirs.mem_write(CODE, code)
    for name, value in ((counter, rounds), (array, DATA)):
        ours.set(name, value)
        theirs.reg_write(names[f"UC_{'ARM64' if isa == Isa.A64 else 'X86'}_REG_{name.upper()}"], value)
    ours.pc = CODE
    return ours, theirs, CODE + len(code)


def repeat(isa: Isa, rounds: int, calls: int, hooks: bool) -> list[float]:
    """Returns the seconds that Glassbox and Unicorn take to restore and call the loop so often."""
    ours, theirs, end = prepare(isa, rounds)
    start, context, data = ours.snapshot(), theirs.context_save(), bytes(DATA_SIZE)
    counts = [0, 0]

    def count_here(address: int) -> None:
        counts[0] += 1

    def count_there(engine: object, address: int, size: int, extra: object) -> None:
        counts[1] += 1

    def here() -> None:
        for _ in range(calls):
            ours.restore(start)
            ours.run_to(end)

    def there() -> None:
        for _ in range(calls):
            theirs.context_restore(context)
            theirs.mem_write(DATA, data)
            theirs.emu_start(CODE, end)

    if hooks:
        ours.on_block(count_here)
        theirs.hook_add(unicorn.UC_HOOK_BLOCK, count_there)
    seconds = best_seconds(here, there)
    if ours.read(DATA, DATA_SIZE) != theirs.mem_read(DATA, DATA_SIZE) or abs(counts[0] - counts[1]) > RUNS:
        raise SystemExit(f"the results differ, after {counts} blocks")
    return seconds


for each in LOOPS:
    for what, count, times in (
        ("restores and calls of 1,000 instructions", CALLS, repeat(each, 1000 // 8, CALLS, False)),
        ("hooked blocks", HOOKED_ROUNDS, repeat(each, HOOKED_ROUNDS, 1, True)),
    ):
        print(f"{each.name}: {count / times[0]:,.0f} {what} a second, and {count / times[1]:,.0f} in Unicorn")
