#pragma once

#include <memory>
#include <span>
#include <vector>

#include "emu/processor/cpu.h"

namespace glassbox::emu {

// Has a machine's CPUs take turns on its one clock, so that no CPU or device ever sees time go back.
//
// A turn ends when its time is up, or when its CPU idles or yields. While no other CPU is awake it has no
// end, and costs nothing. Who comes next is a function of the machine's state, and becomes part of that state
// only with the turn's first step. So it does not matter where or how often a run stops.
class Scheduler {
public:
    explicit Scheduler(const Clock& clock) : clock_(clock) {}

    void add(std::unique_ptr<Cpu> cpu);
    std::span<const std::unique_ptr<Cpu>> cpus() const { return cpus_; }
    u64 steps() const;
    bool areAllIdle() const;

    // The CPU that is running, or was last asked to, unless focusOn() has named another since.
    Cpu& current() const { return *current_; }
    void focusOn(unsigned index) { current_ = cpus_.at(index).get(); }
    // The one that would take the next step.
    Cpu& next() const { return *cpus_[nextTurn().cpu]; }

    // Makes next() current, and tells it when its turn ends.
    void offerTurn();
    // For the rest of an instruction that has begun.
    void resumeTurn() { focusOn(turn_.cpu); }
    // The current CPU has taken steps since.
    void acceptTurn();

    void reset();
    void visitState(StateVisitor& v);

private:
    struct Turn {
        u32 cpu = 0;
        Nanoseconds end = kNever;
    };

    Nanoseconds shortestTurn() const;  // The longest is twice that.
    Turn nextTurn() const;
    std::optional<u32> awakeAfter(u32 index) const;

    const Clock& clock_;
    std::vector<std::unique_ptr<Cpu>> cpus_;
    Turn turn_;  // In which the latest step was taken.
    Cpu* current_ = nullptr;
};

}  // namespace glassbox::emu
