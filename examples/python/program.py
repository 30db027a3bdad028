"""Readies a call of a function of program.c, for the other examples."""

import sys

from glassbox import Isa, Machine, Rights, load_elf

STACK_TOP, STACK_SIZE = 0x7FFF_0000_0000, 1 << 16
RETURN = 0xDEAD_0000  # A call is over when the pc comes here.


def prepare_call(function: str, *arguments: int) -> Machine:
    """The program's file is the script's argument."""
    machine = Machine.empty(Isa.X86_64)
    load_elf(machine, sys.argv[1])
    machine.map(STACK_TOP - STACK_SIZE, STACK_SIZE, Rights.WRITE)
    machine.map(RETURN, 4096, Rights.EXECUTE)
    machine.write(STACK_TOP - 8, RETURN.to_bytes(8, "little"))
    machine.set("rsp", STACK_TOP - 8)
    for register, value in zip(("rdi", "rsi", "rdx"), arguments):
        machine.set(register, value)
    machine.pc = machine.address_of(function)
    return machine
