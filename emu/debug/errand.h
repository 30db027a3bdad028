#pragma once

#include "emu/debug/breakpoint_table.h"
#include "emu/debug/code_view.h"

namespace glassbox::emu {

// One command that runs the machine forwards, from its start until it is done or given up. It sets the
// machine's probes, says how far the machine may go, and is told of each stop on the way.
//
// A step is for the CPU that had the focus. Turns are the guest's own, so other CPUs may run before or during
// it.
class Errand {
public:
    enum class Kind : u8 {
        Run,
        Op,
        Instruction,
        Over,  // One instruction, with whatever it calls or is interrupted by.
        Out,
    };
    enum class Progress : bool { GoesOn, Done };

    // A Run is done when any CPU comes to one of the destinations.
    Errand(Machine& machine, BreakpointTable& breakpoints, Kind kind, std::vector<u64> destinations);
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    ~Errand();

    // The machine must stop once it has taken so many steps since power-on.
    u64 lastStep() const { return lastStep_; }
    Progress noteLastStepTaken();
    // For a stop at a probe that is none of the user's breakpoints.
    Progress noteLookout();

private:
    void beginStep();

    Machine& machine_;
    BreakpointTable& breakpoints_;
    const Kind kind_;
    const Cpu& cpu_;
    u64 lastStep_ = Machine::kNoStepLimit;
    bool awaitsTurn_ = false;
    // Where to stop, with a stack no deeper than this.
    std::vector<u64> destinations_;
    u64 leastStackAddress_ = 0;
    // The instruction that is being stepped over, and the count of exceptions before it.
    GuestLine origin_{};
    u64 exceptions_ = 0;
};

}  // namespace glassbox::emu
