#pragma once

#include <memory>
#include <span>
#include <vector>

#include "emu/processor/chaos.h"
#include "emu/processor/cpu.h"

namespace glassbox::emu {

// Has a machine's CPUs take turns on its one clock, so that no CPU or device ever sees time go back.
//
// A turn ends when its time is up, or when its CPU idles or yields. While no other CPU is awake it has no
// end, and costs nothing. Who comes next is a function of the machine's state, and becomes part of that state
// only with the turn's first step. So it does not matter where or how often a run stops.
//
// While CPUs run in parallel, and when such a run is replayed, the turns are dictated instead.
class Scheduler {
public:
    explicit Scheduler(const Clock& clock) : clock_(clock) {}

    void add(std::unique_ptr<Cpu> cpu);
    std::span<const std::unique_ptr<Cpu>> cpus() const { return cpus_; }
    // Of a CPU that is lent, only those before the loan count.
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

    // Until it is called again, or until stopDictating(), each turn is this CPU's.
    void dictate(unsigned cpu, Nanoseconds end = kEndOfTime);
    void stopDictating() { dictated_.reset(); }
    // The longest is twice that.
    Nanoseconds shortestTurn() const;
    // Makes the turns erratic, to bring a guest's races out. See Chaos.
    void setChaos(u64 seed) { chaos_.emplace(seed); }

    void reset();
    void visitState(StateVisitor& v);

private:
    struct Turn {
        u32 cpu = 0;
        Nanoseconds end = kNever;
    };

    Turn nextTurn() const;
    Turn chaoticTurn() const;
    std::optional<u32> awakeAfter(u32 index) const;

    const Clock& clock_;
    std::vector<std::unique_ptr<Cpu>> cpus_;
    Turn turn_;  // In which the latest step was taken.
    std::optional<Turn> dictated_;
    std::optional<Chaos> chaos_;
    Cpu* current_ = nullptr;
};

}  // namespace glassbox::emu
