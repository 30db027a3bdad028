"""Looks for a message that crashes parse(). One that reaches a new block is kept, and is changed further."""

import random

from glassbox import Reason, Rights
from program import RETURN, prepare_call

MESSAGE = 0x1000_0000

machine = prepare_call("parse", MESSAGE)
machine.map(MESSAGE, 4096, Rights.READ)
start = machine.snapshot()
blocks: set[int] = set()
machine.on_block(blocks.add)

dice = random.Random(1)
corpus = [b"1234"]
while True:
    message = bytearray(dice.choice(corpus))
    message[dice.randrange(len(message))] = dice.randrange(256)
    known = len(blocks)
    machine.restore(start)
    machine.write(MESSAGE, message)
    stop = machine.run_to(RETURN, most_steps=10_000)
    if stop.reason == Reason.EXCEPTION:
        break
    if len(blocks) > known:
        corpus.append(bytes(message))

place = machine.place_of(machine.pc)
print(f"{bytes(message)!r} crashes {place.function} at line {place.line}: {stop.text}")
