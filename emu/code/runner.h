#pragma once

#include "emu/code/dispatcher.h"
#include "emu/code/executor.h"

namespace glassbox::emu {

// The run loop of one CPU. It counts steps against the next deadline, and delivers interrupts and exceptions.
// All that it keeps is the CPU's own, and what it is lent is shared with the others.
class Runner {
public:
    using Outcome = Executor::Outcome;

    Runner(Cpu& cpu, SharedMemory& memory, CodeStore& store, ExecutionStats& stats, DebugHooks& hooks,
           Usher* usher);

    Outcome run(u64 maxSteps);
    void requestStop();
    void profileFor(i64 steps) { dispatcher_.profileFor(steps); }
    void forgetPosition();

    // See Executor.
    void noteTenure() { parting_->noteTenure(); }
    void beginTrip();
    void runTrip(const std::atomic<bool>& isRecalled) { parting_->trip().run(isRecalled); }
    Executor::TripResult endTrip(bool isRecalled);

private:
    std::optional<Outcome> reasonToReturn(u64 lastStep);
    void settle();
    void grantSteps(u64 most);
    std::optional<Outcome> heedParting();
    std::optional<Outcome> beginByOps();
    std::optional<Outcome> continueByOps();
    std::optional<Outcome> conclude(ir::Stop stop);
    std::optional<Outcome> deliverException();

    Cpu& cpu_;
    SharedMemory& shared_;
    ExecutionStats& stats_;
    DebugHooks& hooks_;
    GuestMemory memory_;
    CodeFinder finder_;
    Dispatcher dispatcher_;
    std::optional<Parting> parting_;  // If the CPUs run in parallel.

    bool isStopRequested_ = false;
    std::optional<u64> stepOfSelfException_;  // One whose handler is the very instruction that raised it.
};

}  // namespace glassbox::emu
