#pragma once

#include <tuple>

#include "emu/base/clock.h"

namespace glassbox::emu {

// A point in a run. An idle guest passes through many times at one count of steps.
struct Moment {
    u64 steps = 0;
    Nanoseconds time{0};
    u64 ops = 0;  // Of the next instruction, taken one by one under the debugger.

    bool operator==(const Moment&) const = default;
    bool operator<(const Moment& other) const {
        return std::tie(steps, time, ops) < std::tie(other.steps, other.time, other.ops);
    }
    Moment withoutOps() const { return {steps, time}; }
    void visitState(StateVisitor& v) { v("steps", steps)("time", time)("ops", ops); }
};

}  // namespace glassbox::emu
