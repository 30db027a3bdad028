// Core: runs and hooks.

#include <utility>

#include "devices/boards/bare.h"
#include "emu/debug/views.h"
#include "frontend/api/core.h"

namespace glassbox {

using Cause = emu::RunStop::Cause;
using Reason = Stop::Reason;

namespace {

// The public header's names for the endings that are no crash.
constexpr std::array kReasons{
    std::pair{emu::Machine::Ending::PowerOff, Reason::PowerOff},
    std::pair{emu::Machine::Ending::Exit, Reason::Exit},
    std::pair{emu::Machine::Ending::Reset, Reason::Reset},
    std::pair{emu::Machine::Ending::Halted, Reason::Idle},
    std::pair{emu::Machine::Ending::Quit, Reason::Requested},
};

constexpr std::array kReasonsByCause{
    std::pair{Cause::Found, Reason::Found},
    std::pair{Cause::StartOfHistory, Reason::StartOfHistory},
    std::pair{Cause::EndOfRecording, Reason::EndOfRecording},
};

}  // namespace

Machine::Hook Machine::Core::add(Listener listener) {
    machine();
    if (listener.range.last < listener.range.first) {
        throw Error("the range of a hook is empty");
    }
    isArmed_ = isArmed_ && !listener.onCode && !listener.onMemory;
    const Hook hook{++hookCount_};
    listeners_.emplace(hook, std::make_shared<Listener>(std::move(listener)));
    observeJumps();
    return hook;
}

void Machine::Core::remove(Hook hook) {
    machine();
    listeners_.erase(hook);
    isArmed_ = false;
    observeJumps();
}

void Machine::Core::observeJumps() {
    const bool didObserve = !std::exchange(blockListeners_, {}).empty();
    for (const auto& [hook, listener] : listeners_) {
        if (listener->onBlock) {
            blockListeners_.push_back(listener.get());
        }
    }
    if (didObserve == blockListeners_.empty()) {
        for (const std::unique_ptr<emu::Cpu>& cpu : machine_->cpus()) {
            cpu->setJumpObserver(didObserve ? nullptr : static_cast<emu::JumpObserver*>(this));
        }
        machine_->executor().dropCaches();
        lastStop_.reset();
    }
}

// The block at which a run is to stop belongs to the next run.
bool Machine::Core::noteJump(u64 destination) {
    const std::pair here{machine_->steps(), destination};
    if (isDriven_ || blockListeners_.empty() || (hasDestination_ && destination == destination_) ||
        std::exchange(lastBlock_, here) == here) {
        return false;
    }
    callWithinInstruction(Callback::Looking, [&] {
        for (const Listener* listener : blockListeners_) {
            listener->onBlock(destination);
        }
    });
    return isStopRequested_ || thrown_;
}

void Machine::Core::stop() {
    isStopRequested_ = true;
    machine_->endSlice();
}

void Machine::Core::arm() {
    if (std::exchange(isArmed_, true)) {
        return;
    }
    std::vector<u64> breakpoints(destination_ ? 1 : 0, destination_.value_or(0));
    std::vector<emu::Watchpoint> watchpoints;
    watchers_.clear();
    goesByStep_ = false;
    for (const auto& [hook, listener] : listeners_) {
        if (listener->onMemory) {
            watchpoints.push_back(listener->range);
            watchers_.push_back(hook);
        } else if (listener->onCode && listener->range.first == listener->range.last) {
            breakpoints.push_back(listener->range.first);
        } else if (listener->onCode) {
            goesByStep_ = true;
        }
    }
    if (debugger_) {
        debugger_->breakpoints().arm({std::move(breakpoints), std::nullopt, std::move(watchpoints)});
    } else {
        machine_->executor().probes().setBreakpoints(std::move(breakpoints));
        machine_->executor().probes().setWatchpoints(std::move(watchpoints));
    }
}

void Machine::Core::forEachListener(const std::function<void(Hook, const Listener&)>& visit) {
    for (const auto& [hook, listener] : decltype(listeners_){listeners_}) {
        if (listeners_.contains(hook)) {
            visit(hook, *listener);
        }
    }
}

Machine::Core::Running::Running(Core& core) : core_(core) {
    core.machine();
    if (std::exchange(core.isRunning_, true)) {
        throw Error("a callback cannot run its own machine");
    }
    core.isStopRequested_ = core.hasDestination_ = false;
}

Stop Machine::Core::run(std::optional<u64> destination, u64 mostSteps) {
    constexpr unsigned kRoundsOfASlice = 1024;
    const Running running{*this};
    if (destination && std::exchange(destination_, destination) != destination) {
        isArmed_ = false;
    }
    if (const std::optional<emu::RunStop> fate = control_->respondToFate()) {
        return stopFor(*fate).value_or(Stop{});
    }
    if (debugger_) {
        debugger_->forgetStop();
        debugger_->breakpoints().passPresentPlace();
    }
    // A hook may restore a snapshot, so the steps are counted as they are taken.
    u64 left = std::min(mostSteps, kNoLimit - 1 - machine_->steps());
    bool isAtProbe = false, hasMoved = false;
    for (unsigned round = 1;; ++round) {
        if (hasMoved && destination == machine_->cpu().pc() && (isAtProbe || left == 0 || goesByStep_)) {
            lastStop_.reset();
            return {Reason::Address};
        }
        arm();
        if (left != 0 && !machine_->isWithinInstruction() && (isAtProbe || goesByStep_ || !hasMoved)) {
            callCodeHooks();
            arm();
        }
        // Going on from where the last part stopped is no jump, unless a hook has moved the pc.
        if (left != 0 && !blockListeners_.empty() &&
            lastStop_ != std::pair{machine_->steps(), machine_->cpu().pc()}) {
            noteJump(machine_->cpu().pc());
            rethrow();
        }
        if (isStopRequested_ || left == 0) {
            return {isStopRequested_ ? Reason::Requested : Reason::Steps};
        }
        hasDestination_ = destination.has_value();
        const u64 before = machine_->steps();
        const std::optional<Stop> stop = advance(before + (goesByStep_ ? 1 : left), isAtProbe);
        left -= std::min(left, stepsTaken_);
        hasMoved |= stepsTaken_ != 0;
        if (round % kRoundsOfASlice == 0) {
            callSliceHooks();
        }
        if (stop || isStopRequested_) {
            return stop.value_or(Stop{Reason::Requested});
        }
    }
}

// Runs for a slice at most, and calls the hooks for what has happened in it.
std::optional<Stop> Machine::Core::advance(u64 lastStep, bool& isAtProbe) {
    if (debugger_) {
        debugger_->breakpoints().followSymbols();
    }
    const u64 before = machine_->steps();
    const std::optional<emu::RunStop> runStop = control_->advance(lastStep);
    stepsTaken_ = machine_->steps() - before;
    lastStop_ = {machine_->steps(), machine_->cpu().pc()};
    if (session_) {
        session_->host().flush();
    }
    if (!needsJournal()) {
        journal_->forgetBefore(journal_->cursor());
    }
    isAtProbe = runStop && runStop->cause == Cause::Breakpoint;
    const std::optional<emu::RunStop> hit =
        debugger_ ? debugger_->breakpoints().findHit(isAtProbe) : std::nullopt;
    const std::vector<emu::WatchHit> accesses =
        debugger_ ? debugger_->breakpoints().lookoutHits() : machine_->executor().probes().takeWatchHits();
    isAtProbe = isAtProbe && accesses.empty();
    rethrow();
    callMemoryHooks(accesses);
    std::optional<Stop> stop = callExceptionHooks();
    if (!stop && hit) {
        debugger_->breakpoints().countHit(hit->breakpoint.value_or(0));
        return Stop{Reason::Breakpoint, 0, hit->text};
    }
    if (!runStop && !stop && !isStopRequested_) {
        callSliceHooks();
    }
    return stop || !runStop ? stop : stopFor(*runStop);
}

void Machine::Core::callSliceHooks() {
    forEachListener([](Hook, const Listener& listener) {
        if (listener.onSlice) {
            listener.onSlice();
        }
    });
}

// A hook that moves the pc may bring another's turn.
void Machine::Core::callCodeHooks() {
    const bool hasAny =
        std::ranges::any_of(listeners_, [](const auto& entry) { return entry.second->onCode != nullptr; });
    for (u64 pc = machine_->cpu().pc(); hasAny && !isStopRequested_; pc = machine_->cpu().pc()) {
        if (const std::pair here{machine_->steps(), pc}; std::exchange(lastHooked_, here) == here) {
            return;
        }
        forEachListener([&](Hook, const Listener& listener) {
            if (listener.onCode && listener.range.overlaps(pc, 1) && machine_->cpu().pc() == pc) {
                listener.onCode(pc);
            }
        });
    }
}

void Machine::Core::callMemoryHooks(std::span<const emu::WatchHit> hits) {
    for (const emu::WatchHit& hit : hits) {
        forEachListener([&](Hook hook, const Listener& listener) {
            if (hook == watchers_.at(hit.index)) {
                listener.onMemory({hit.pc, hit.address, hit.bytes, hit.isStore, hit.value});
            }
        });
    }
}

std::optional<Stop> Machine::Core::callExceptionHooks() {
    for (const emu::ExceptionRecord& record : std::exchange(raised_, {})) {
        if (!hasHandlers_) {
            editRegisters([&] { devices::BareBoard::unwind(machine_->cpu(), record); });
        }
        const Exception exception{static_cast<Exception::Kind>(record.kind), record.from.pc, record.address,
                                  machine_->cpu().inspector().nameOf(record)};
        bool isDealtWith = false;
        forEachListener([&](Hook, const Listener& listener) {
            isDealtWith |= listener.onException && listener.onException(exception);
        });
        if (!hasHandlers_) {  // The rest came of there being no handler.
            return isDealtWith ? std::nullopt
                               : std::optional{Stop{Reason::Exception, 0,
                                                    emu::exceptionText(*machine_, symbols(), record)}};
        }
    }
    return std::nullopt;
}

std::optional<Stop> Machine::Core::stopFor(const emu::RunStop& stop) {
    if (stop.hasCrashed && hasHandlers_) {
        return Stop{Reason::Crash, 0, emu::crashReport(*machine_, symbols())};
    }
    if (stop.cause == Cause::Departed) {
        throw Error(stop.text);
    }
    for (const auto& [cause, reason] : kReasonsByCause) {
        if (cause == stop.cause) {
            return Stop{reason, 0, stop.text};
        }
    }
    for (const auto& [ending, reason] : kReasons) {
        if (ending == stop.ending && stop.cause != Cause::Stepped) {
            return Stop{reason, stop.guestStatus.value_or(0)};
        }
    }
    return std::nullopt;
}

}  // namespace glassbox
