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

}  // namespace

Machine::Hook Machine::Core::add(Listener listener) {
    machine();
    if (listener.range.last < listener.range.first) {
        throw Error("the range of a hook is empty");
    }
    isArmed_ = false;
    return listeners_.emplace(Hook{++hookCount_}, std::make_shared<Listener>(std::move(listener)))
        .first->first;
}

void Machine::Core::remove(Hook hook) {
    machine();
    listeners_.erase(hook);
    isArmed_ = false;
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
    machine_->executor().probes().setBreakpoints(std::move(breakpoints));
    machine_->executor().probes().setWatchpoints(std::move(watchpoints));
}

void Machine::Core::forEachListener(const std::function<void(Hook, const Listener&)>& visit) {
    for (const auto& [hook, listener] : decltype(listeners_){listeners_}) {
        if (listeners_.contains(hook)) {
            visit(hook, *listener);
        }
    }
}

Stop Machine::Core::run(std::optional<u64> destination, u64 mostSteps) {
    const u64 start = machine().steps();
    if (std::exchange(isRunning_, true)) {
        throw Error("a callback cannot run its own machine");
    }
    const auto finish = [](Core* core) { core->isRunning_ = false; };
    const std::unique_ptr<Core, decltype(finish)> running{this, finish};
    if (destination && std::exchange(destination_, destination) != destination) {
        isArmed_ = false;
    }
    isStopRequested_ = false;
    if (const std::optional<emu::RunStop> fate = control_->respondToFate()) {
        return stopFor(*fate).value_or(Stop{});
    }
    // A hook may restore a snapshot, so the steps are counted as they are taken.
    u64 left = std::min(mostSteps, kNoLimit - 1 - start);
    for (bool isAtBreakpoint = false, hasMoved = false;;) {
        if (hasMoved && destination == machine_->cpu().pc() && (isAtBreakpoint || left == 0 || goesByStep_)) {
            return {Reason::Address};
        }
        arm();
        if (left != 0 && (isAtBreakpoint || goesByStep_ || !hasMoved)) {
            callCodeHooks();
            arm();
        }
        if (isStopRequested_ || left == 0) {
            return {isStopRequested_ ? Reason::Requested : Reason::Steps};
        }
        const u64 before = machine_->steps();
        const std::optional<emu::RunStop> runStop = control_->advance(before + (goesByStep_ ? 1 : left));
        left -= machine_->steps() - before;
        hasMoved |= machine_->steps() != before;
        if (session_) {
            session_->host().flush();
        }
        const std::vector<emu::WatchHit> hits = machine_->executor().probes().takeWatchHits();
        isAtBreakpoint = runStop && runStop->cause == Cause::Breakpoint && hits.empty();
        if (thrown_) {
            std::rethrow_exception(std::exchange(thrown_, nullptr));
        }
        callMemoryHooks(hits);
        std::optional<Stop> stop = callExceptionHooks();
        if (!stop && runStop) {
            stop = stopFor(*runStop);
        }
        if (stop || isStopRequested_) {
            return stop.value_or(Stop{Reason::Requested});
        }
    }
}

// A hook that moves the pc may bring another's turn.
void Machine::Core::callCodeHooks() {
    for (u64 pc = machine_->cpu().pc(); !listeners_.empty() && !isStopRequested_; pc = machine_->cpu().pc()) {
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
            devices::BareBoard::unwind(machine_->cpu(), record);
        }
        const Exception exception{static_cast<Exception::Kind>(record.kind), record.from.pc, record.address,
                                  machine_->cpu().inspector().nameOf(record)};
        bool isDealtWith = false;
        forEachListener([&](Hook, const Listener& listener) {
            isDealtWith |= listener.onException && listener.onException(exception);
        });
        if (!hasHandlers_) {  // The rest came of there being no handler.
            return isDealtWith
                       ? std::nullopt
                       : std::optional{Stop{Reason::Exception, 0, emu::exceptionText(*machine_, {}, record)}};
        }
    }
    return std::nullopt;
}

std::optional<Stop> Machine::Core::stopFor(const emu::RunStop& stop) {
    if (stop.hasCrashed && hasHandlers_) {
        return Stop{Reason::Crash, 0, emu::crashReport(*machine_, {})};
    }
    for (const auto& [ending, reason] : kReasons) {
        if (ending == stop.ending && stop.cause != Cause::Stepped) {
            return Stop{reason, stop.guestStatus.value_or(0)};
        }
    }
    return std::nullopt;
}

}  // namespace glassbox
