"""Runs one function under emulation, and looks at its arguments on the way."""

from glassbox import Reason
from program import RETURN, prepare_call

machine = prepare_call("gcd", 1071, 462)
machine.break_at("gcd")
while machine.run_to(RETURN).reason == Reason.BREAKPOINT:
    print("gcd(" + ", ".join(f"{each.name}={each.number}" for each in machine.arguments()) + ")")
print("=", machine.get("eax"))
