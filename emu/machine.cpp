#include "emu/machine.h"

#include <algorithm>
#include <utility>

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
    device->log().listen([this, name](GuestLog::Topic topic, std::string_view message) {
        guestLog_.note(topic, "{}: {}", name, message);
    });
    devices_.push_back({std::move(name), std::move(device)});
    return *devices_.back().device;
}

void Machine::boot() {
    ending_.reset();
    stepsAtBoot_ = steps();
    for (const NamedDevice& entry : devices_) {
        entry.device->reset();
    }
    if (start_) {
        start_();
    }
}

Machine::Ending Machine::run(Outside& outside, u64 stepLimit) {
    std::optional<Ending> ending;
    while (!ending) {
        ending = advance(outside, stepLimit);
    }
    return *ending;
}

// Nothing from outside, and no timer, comes into the middle of an instruction.
std::optional<Machine::Ending> Machine::advance(Outside& outside, u64 stepLimit) {
    if (executor_.stepper() != nullptr) {
        const Executor::Outcome outcome = executor_.run(*cpu_, 0);
        if (outcome == Executor::Outcome::OpDone) {
            return Ending::OpDone;
        }
        noteOutcome(outcome);
    } else {
        outside.exchange(inputs_);
        if (outside.wantsToQuit()) {
            return std::exchange(ending_, std::nullopt).value_or(Ending::Quit);
        }
    }
    runSlice(outside, stepLimit);
    return std::exchange(ending_, std::nullopt);
}

void Machine::noteOutcome(Executor::Outcome outcome) {
    switch (outcome) {
        case Executor::Outcome::Breakpoint: ending_ = ending_.value_or(Ending::Breakpoint); break;
        case Executor::Outcome::ExceptionLoop: ending_ = Ending::ExceptionLoop; break;
        case Executor::Outcome::OpDone: ending_ = Ending::OpDone; break;
        default: break;
    }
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

void Machine::endSlice() {
    sliceEnd_ = 0;
    executor_.requestStop();
}

void Machine::runSlice(Outside& outside, u64 stepLimit) {
    sliceEnd_ = std::min(stepLimit, steps() + kSliceSteps);
    while (!ending_) {
        // Timers fire before the limit is looked at, so that the state at a step does not depend on whether
        // the executor reported the deadline or the end of its steps.
        clock_.fireDueTimers();
        if (steps() >= stepLimit) {
            ending_ = Ending::StepLimit;
        }
        if (steps() >= sliceEnd_) {
            return;
        }
        const Executor::Outcome outcome = executor_.run(*cpu_, sliceEnd_ - steps());
        noteOutcome(outcome);
        if (outcome == Executor::Outcome::Idle && !ending_ && steps() < stepLimit) {
            return idle(outside, stepLimit);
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
