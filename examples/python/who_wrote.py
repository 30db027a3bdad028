"""Searches backwards for the store that has corrupted a value."""

from program import RETURN, prepare_call

machine = prepare_call("play")
machine.keep_history()
machine.run_to(RETURN)
print("the balance should be 100, but is", machine.evaluate("account.balance").number)

machine.go_to_last_write("account.balance")
print("it was written by", ", called by ".join(place.function for place in machine.call_stack()[:2]))
print("in round", machine.evaluate("round").number)
