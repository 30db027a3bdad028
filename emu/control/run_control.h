#pragma once

#include "emu/control/run_stop.h"

namespace glassbox::emu {

class Journal;

// Runs a machine, and decides what each of its endings means. The command line, the window, gdb and the
// library all run their machines through one of these, so they agree on when a guest reboots, waits or is
// finished.
//
// A guest's own ending has one of three sequels. It goes on if the rules let it reboot, or if it is in its
// past and the journal holds what came next. Otherwise it is held if the rules say so, and else the run is
// finished. A person at a debugger may overrule a sequel, for example to look at a crash before the machine
// reboots.
class RunControl {
public:
    struct Rules {
        bool reboots = true;   // -no-reboot clears it.
        bool staysOn = false;  // -no-shutdown sets it.
        u64 stepLimit = Machine::kNoStepLimit;
    };

    // The machine has booted. `journal` is the same object as `outside`, if that is a journal.
    RunControl(Machine& machine, Outside& outside, const Rules& rules, Journal* journal = nullptr)
        : machine_(machine), outside_(outside), rules_(rules), journal_(journal) {}

    Machine& machine() const { return machine_; }
    Outside& outside() const { return outside_; }
    Journal* journal() const { return journal_; }
    bool isInPast() const;

    // Takes about a million steps, or waits for an idle guest as long as the Outside does. It stops with
    // Cause::Stepped once the machine has taken `lastStep` steps since power-on.
    std::optional<RunStop> advance(u64 lastStep = Machine::kNoStepLimit);
    // Readies the machine to go on from a stop, which after a crash means a reboot. If it may not go on, the
    // answer says why.
    std::optional<RunStop> resumeFrom(const RunStop& stop);
    // A reset from outside. In the past it starts a new future.
    void reset();

    // For a machine that has been put into some state, and has not run there: the stop that the guest came
    // to.
    std::optional<RunStop> respondToFate();
    // For a trip through history that the machine could not follow.
    RunStop respondToDeparture() { return respondTo(Machine::Ending::Departed); }

private:
    RunStop respondTo(Machine::Ending ending);
    RunStop stopFor(Machine::Ending ending) const;

    Machine& machine_;
    Outside& outside_;
    const Rules rules_;
    Journal* const journal_;
};

}  // namespace glassbox::emu
