#include "emu/machine.h"

#include <algorithm>

namespace glassbox::emu {

namespace {
// Short enough for prompt input and output, long enough for the host's system calls to cost nothing.
constexpr u64 kSliceSteps = 1 << 20;
}  // namespace

Machine::Machine(u64 ramBytes, const EngineOptions& options) : ram_(ramBytes), executor_(bus_, options) {
    bus_.ports().onUnanswered([this](u16 port, bool isWrite) {
        guestLog_.error("{} port {:#x}, where nothing answers", isWrite ? "write to" : "read of", port);
    });
}

Device& Machine::adopt(std::string name, std::unique_ptr<Device> device) {
    device->log().listen(
        [this, name](std::string_view message) { guestLog_.error("{}: {}", name, message); });
    devices_.push_back({std::move(name), std::move(device)});
    return *devices_.back().device;
}

void Machine::boot() {
    for (const NamedDevice& entry : devices_) {
        entry.device->reset();
    }
    if (start_) {
        start_();
    }
}

Machine::Ending Machine::run(Outside& outside, u64 stepLimit) {
    ending_.reset();
    while (!ending_) {
        outside.exchange(inputs_);
        if (outside.wantsToQuit()) {
            return Ending::Quit;
        }
        runSlice(outside, stepLimit);
    }
    return *ending_;
}

void Machine::end(Ending ending) {
    ending_ = ending;
    executor_.requestStop();
}

void Machine::exit(u8 status) {
    exitStatus_ = status;
    end(Ending::Exit);
}

void Machine::crash(std::string cause) {
    crashCause_ = std::move(cause);
    guestLog_.error("{}", crashCause_);
    end(Ending::Crash);
}

void Machine::runSlice(Outside& outside, u64 stepLimit) {
    const u64 sliceEnd = std::min(stepLimit, steps() + kSliceSteps);
    while (!ending_) {
        // Timers fire before the limit is looked at, so that the state at a step does not depend on whether
        // the executor reported the deadline or the end of its steps.
        clock_.fireDueTimers();
        if (steps() >= stepLimit) {
            ending_ = Ending::StepLimit;
        }
        if (steps() >= sliceEnd) {
            return;
        }
        switch (executor_.run(*cpu_, sliceEnd - steps())) {
            case Executor::Outcome::Breakpoint: ending_ = Ending::Breakpoint; break;
            case Executor::Outcome::ExceptionLoop: ending_ = Ending::ExceptionLoop; break;
            case Executor::Outcome::Idle:
                if (!ending_ && steps() < stepLimit) {
                    return idle(outside, stepLimit);
                }
                break;
            default: break;
        }
    }
}

void Machine::idle(Outside& outside, u64 stepLimit) {
    const Nanoseconds deadline = clock_.nextDeadline();
    if (stepLimit != kNoStepLimit && outside.hasInputEnded() && (deadline == kNever || isDeaf_())) {
        ending_ = Ending::Halted;
    } else if (deadline > clock_.now()) {
        clock_.advance(outside.idle(inputs_, clock_.now(), deadline) - clock_.now());
    }
}

void Machine::visitState(StateVisitor& v) {
    v("clock", clock_)("ram", ram_)("cpu", *cpu_);
    for (const NamedDevice& entry : devices_) {
        v(entry.name, *entry.device);
    }
}

}  // namespace glassbox::emu
