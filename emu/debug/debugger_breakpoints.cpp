// Debugger: its breakpoints, and which of them a stop is for.

#include <strings.h>

#include <algorithm>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/debug/debugger.h"
#include "emu/debug/views.h"

namespace glassbox::emu {

using Kind = Breakpoint::Kind;
using Stop = Debugger::Stop;

namespace {

Kind kindFor(const ExceptionRecord& record) {
    constexpr std::array kKinds{Kind::Fault, Kind::Interrupt, Kind::SystemCall};
    return kKinds.at(static_cast<unsigned>(record.kind));
}

std::string accessText(const WatchHit& hit, Watchpoint::Space space) {
    return fmt::format("{} {:#x} {} {}{:#x} ({} byte{})", hit.isStore ? "wrote" : "read", hit.value,
                       hit.isStore ? "to" : "from", space == Watchpoint::Space::Port ? "port " : "",
                       hit.address, hit.bytes, hit.bytes == 1 ? "" : "s");
}

}  // namespace

Debugger::BreakpointId Debugger::add(const Breakpoint& breakpoint) {
    change(nextId_, breakpoint);
    return nextId_++;
}

void Debugger::change(BreakpointId id, const Breakpoint& breakpoint) {
    if (breakpoint.kind == Kind::Access && breakpoint.watch.last < breakpoint.watch.first) {
        throw InputError("the range ends before it begins");
    }
    if (breakpoint.condition.empty()) {
        conditions_.erase(id);
    } else {
        conditions_.insert_or_assign(id, Expression{breakpoint.condition, machine_, symbols_});
    }
    breakpoints_[id] = breakpoint;
    breakpoints_[id].address = inspector().locationOf(breakpoint.address).pc;
    installBreakpoints();
    ++revision_;
}

void Debugger::remove(BreakpointId id) {
    breakpoints_.erase(id);
    conditions_.erase(id);
    installBreakpoints();
    ++revision_;
}

void Debugger::setStopsAtMagicBreakpoints(bool stops) {
    magicEncodings_ = stops ? inspector().magicBreakpoints() : decltype(magicEncodings_){};
    machine_.executor().setStoppingEncodings(magicEncodings_);
}

void Debugger::installBreakpoints() {
    std::vector<u64> addresses = goal_ ? goal_->destinations : std::vector<u64>{};
    std::vector<Watchpoint> watchpoints;
    watchIds_.clear();
    for (const auto& [id, breakpoint] : breakpoints_) {
        if (breakpoint.isEnabled && breakpoint.kind == Kind::Code) {
            addresses.push_back(breakpoint.address);
        } else if (breakpoint.isEnabled && breakpoint.kind == Kind::Access) {
            watchpoints.push_back(breakpoint.watch);
            watchIds_.push_back(id);
        }
    }
    machine_.executor().setBreakpoints(std::move(addresses));
    machine_.executor().setWatchpoints(std::move(watchpoints));
}

bool Debugger::catches(const Breakpoint& breakpoint, const ExceptionRecord& record) const {
    return breakpoint.isEnabled && breakpoint.kind == kindFor(record) &&
           strncasecmp(inspector().nameOf(record).c_str(), breakpoint.name.c_str(), breakpoint.name.size()) ==
               0;
}

void Debugger::noteException(const ExceptionRecord& record) {
    if (history() != nullptr) {
        // An instruction that fails has been counted by now, but the delivery of an interrupt has not.
        const bool isCounted = record.kind != ExceptionRecord::Kind::Interrupt && machine_.steps() != 0;
        history()->landmarks().noteException(record.kind, machine_.steps() - (isCounted ? 1 : 0));
    }
    if (record.from.pc == interruptedPc_ ||
        std::ranges::any_of(breakpoints_, [&](const auto& entry) { return catches(entry.second, record); })) {
        caught_.push_back(record);
        machine_.end(Machine::Ending::Breakpoint);
    }
}

// A condition that cannot be worked out stops the machine too, so that it can be mended.
std::optional<Stop> Debugger::trigger(BreakpointId id, const std::function<std::string()>& describe) {
    std::string trouble;
    try {
        if (const auto condition = conditions_.find(id);
            condition != conditions_.end() && condition->second.evaluate() == 0) {
            return std::nullopt;
        }
    } catch (const InputError& error) {
        trouble = fmt::format("; its condition fails: {}", error.what());
    }
    return Stop{.cause = Stop::Cause::Breakpoint,
                .text = fmt::format("Breakpoint {}{}: {}{}", id, cpuText(machine_), describe(), trouble),
                .breakpoint = id,
                .cpu = machine_.cpu().index()};
}

std::optional<Stop> Debugger::findHit(Machine::Ending ending) {
    const std::vector<WatchHit> accesses = machine_.executor().takeWatchHits();
    const std::vector<ExceptionRecord> exceptions = std::exchange(caught_, {});
    for (const WatchHit& access : accesses) {
        const BreakpointId id = watchIds_[access.index];
        std::optional<Stop> stop = trigger(id, [&] {
            CodeLocation location = inspector().location();
            location.pc = access.pc;
            return placeText(machine_, symbols_, location) + " " +
                   accessText(access, breakpoints_.at(id).watch.space);
        });
        if (stop) {
            stop->access = access;
            return stop;
        }
    }
    for (const ExceptionRecord& record : exceptions) {
        for (const auto& [id, breakpoint] : breakpoints_) {
            if (auto stop = catches(breakpoint, record)
                                ? trigger(id, [&] { return exceptionText(machine_, symbols_, record); })
                                : std::nullopt) {
                return stop;
            }
        }
    }
    return ending == Machine::Ending::Breakpoint && accesses.empty() && exceptions.empty() ? findCodeHit()
                                                                                           : std::nullopt;
}

std::optional<Stop> Debugger::findCodeHit() {
    const CodeLocation here = inspector().location();
    const bool cameStraightBack =
        std::exchange(lastCodeHit_, {machine_.steps(), here.pc}) == std::pair{machine_.steps() - 1, here.pc};
    if (cameStraightBack && disassemble(machine_, here).instruction.flow == Disassembly::Flow::Repeat) {
        return std::nullopt;
    }
    const auto describe = [&] { return placeText(machine_, symbols_, here); };
    for (const auto& [id, breakpoint] : breakpoints_) {
        const bool isHere =
            breakpoint.isEnabled && breakpoint.kind == Kind::Code && breakpoint.address == here.pc;
        if (auto stop = isHere ? trigger(id, describe) : std::nullopt) {
            return stop;
        }
    }
    if (!magicEncodings_.empty() &&
        std::ranges::count(magicEncodings_, disassemble(machine_, here).bytes) != 0) {
        return Stop{Stop::Cause::Breakpoint, "Magic breakpoint: " + describe()};
    }
    return std::nullopt;
}

}  // namespace glassbox::emu
