#pragma once

#include <algorithm>

#include "emu/processor/cpu.h"
#include "ir/jit/jit.h"

namespace glassbox::emu {

// Finds out that a CPU waits in a loop without saying so, and so may as well let another run.
//
// It looks at the CPU's registers now and then. If nothing has changed since the last look, the CPU spins. A
// CPU that has spun will probably do so again after about as much work as last time, so the next look comes a
// little before that. A wrong verdict costs only time.
class SpinWatch {
public:
    explicit SpinWatch(Cpu& cpu) : cpu_(cpu) {}

    // How far the CPU may run before it should pause for look(), if that is sooner than `usual`.
    i64 stepsUntilLook(i64 usual) const { return gap_ < kLongestGap ? std::min(gap_, usual) : usual; }

    // Returns whether the CPU spins. Its steps must be settled.
    bool look() { return cpu_.steps() - lastLook_ >= static_cast<u64>(gap_) && compare(); }

private:
    static constexpr i64 kShortestGap = 6, kLongestGap = ir::Jit::kMostStepsWithLinks;

    bool compare();

    Cpu& cpu_;
    i64 gap_ = kLongestGap;
    // Of its latest wait, in steps: the first look that found it, the last, and the work that came before.
    u64 waitBegan_ = 0, waitEnded_ = 0, work_ = kLongestGap;

    // At the last look.
    u64 lastLook_ = 0, pc_ = 0;
    std::array<u64, 32> registers_{};  // A CPU's state begins with its general registers.
    bool wasSpinning_ = false;
};

}  // namespace glassbox::emu
