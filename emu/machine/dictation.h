#pragma once

#include "emu/bus/ram.h"
#include "emu/machine/turn_log.h"
#include "emu/processor/scheduler.h"

namespace glassbox::emu {

// Has the CPUs take the turns that a parallel run has logged, on one thread. If the guest has been altered
// meanwhile, the turns still go by: one whose CPU idles is over.
class Dictation {
public:
    Dictation(Clock& clock, Ram& ram, InputQueue& inputs, Scheduler& scheduler)
        : clock_(clock), ram_(ram), inputs_(inputs), scheduler_(scheduler) {}

    bool isActive() const { return turn_.has_value(); }
    // Between steps, once the timers that are due have fired. Returns whether it has begun a turn, after
    // which more may be due.
    bool proceed();
    // The most steps that the CPU may take before the next proceed().
    u64 limit(u64 steps) const {
        return turn_ ? std::min<u64>(steps, turn_->steps != 0 ? turn_->steps : turn_->stepsApart) : steps;
    }
    // An instruction that is given up halfway takes its step back.
    void noteSteps(i64 steps);
    // Drops the turns that are left.
    void clear();

    void visitState(StateVisitor& v);

private:
    Cpu& cpu() const { return *scheduler_.cpus()[turn_->cpu]; }
    void endTurn();

    Clock& clock_;
    Ram& ram_;
    InputQueue& inputs_;
    Scheduler& scheduler_;
    std::optional<LoggedTurn> turn_;  // What is left of it.
    bool isApart_ = false;
};

}  // namespace glassbox::emu
