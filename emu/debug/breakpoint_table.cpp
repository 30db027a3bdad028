#include "emu/debug/breakpoint_table.h"

#include <strings.h>

#include <algorithm>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/debug/code_view.h"
#include "emu/debug/views.h"

namespace glassbox::emu {

using Kind = Breakpoint::Kind;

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

BreakpointId BreakpointTable::add(const Breakpoint& breakpoint) {
    change(nextId_, breakpoint);
    return nextId_++;
}

void BreakpointTable::change(BreakpointId id, const Breakpoint& breakpoint) {
    if (breakpoint.kind == Kind::Access && breakpoint.watch.last < breakpoint.watch.first) {
        throw InputError("the range ends before it begins");
    }
    if (breakpoint.condition.empty()) {
        conditions_.erase(id);
    } else {
        conditions_.insert_or_assign(id, Expression{breakpoint.condition, machine_, symbols_()});
    }
    breakpoints_[id] = breakpoint;
    breakpoints_[id].address = inspector().locationOf(breakpoint.address).pc;
    setProbes();
    ++revision_;
}

void BreakpointTable::remove(BreakpointId id) {
    breakpoints_.erase(id);
    conditions_.erase(id);
    setProbes();
    ++revision_;
}

void BreakpointTable::setStopsAtMagic(bool stops) {
    magicEncodings_ = stops ? inspector().magicBreakpoints() : decltype(magicEncodings_){};
    machine_.executor().probes().setStoppingEncodings(magicEncodings_);
}

void BreakpointTable::arm(Lookout lookout) {
    lookout_ = std::move(lookout);
    setProbes();
}

void BreakpointTable::setProbes() {
    std::vector<u64> addresses = lookout_.addresses;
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
    machine_.executor().probes().setBreakpoints(std::move(addresses));
    machine_.executor().probes().setWatchpoints(std::move(watchpoints));
}

bool BreakpointTable::catches(const Breakpoint& breakpoint, const ExceptionRecord& record) const {
    return breakpoint.isEnabled && breakpoint.kind == kindFor(record) &&
           strncasecmp(inspector().nameOf(record).c_str(), breakpoint.name.c_str(), breakpoint.name.size()) ==
               0;
}

void BreakpointTable::noteException(const ExceptionRecord& record) {
    if (record.from.pc == lookout_.exceptionsFrom ||
        std::ranges::any_of(breakpoints_, [&](const auto& entry) { return catches(entry.second, record); })) {
        caught_.push_back(record);
        machine_.end(Machine::Ending::Breakpoint);
    }
}

// A condition that cannot be worked out stops the machine too, so that it can be mended.
std::optional<RunStop> BreakpointTable::trigger(BreakpointId id,
                                                const std::function<std::string()>& describe) {
    std::string trouble;
    try {
        if (const auto condition = conditions_.find(id);
            condition != conditions_.end() && condition->second.evaluate() == 0) {
            return std::nullopt;
        }
    } catch (const InputError& error) {
        trouble = fmt::format("; its condition fails: {}", error.what());
    }
    return RunStop{.cause = RunStop::Cause::Breakpoint,
                   .text = fmt::format("Breakpoint {}{}: {}{}", id, cpuText(machine_), describe(), trouble),
                   .sequel = RunStop::Sequel::GoOn,
                   .breakpoint = id,
                   .cpu = machine_.cpu().index()};
}

std::optional<RunStop> BreakpointTable::findHit(bool isAtProbe) {
    const std::vector<WatchHit> accesses = machine_.executor().probes().takeWatchHits();
    const std::vector<ExceptionRecord> exceptions = std::exchange(caught_, {});
    for (const WatchHit& access : accesses) {
        const BreakpointId id = watchIds_[access.index];
        std::optional<RunStop> stop = trigger(id, [&] {
            CodeLocation location = inspector().location();
            location.pc = access.pc;
            return placeText(machine_, symbols_(), location) + " " +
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
                                ? trigger(id, [&] { return exceptionText(machine_, symbols_(), record); })
                                : std::nullopt) {
                return stop;
            }
        }
    }
    return isAtProbe && accesses.empty() && exceptions.empty() ? findCodeHit() : std::nullopt;
}

void BreakpointTable::forgetHits() {
    machine_.executor().probes().takeWatchHits();
    caught_.clear();
    lastCodeHit_ = {};
}

void BreakpointTable::countHit(BreakpointId id) {
    if (const auto found = breakpoints_.find(id); found != breakpoints_.end()) {
        ++found->second.hits;
    }
}

void BreakpointTable::passPresentPlace() {
    machine_.executor().probes().passBreakpoint(machine_.cpu());
    lastCodeHit_ = {machine_.steps(), machine_.cpu().pc()};
}

bool BreakpointTable::hasComeStraightBack() const {
    return lastCodeHit_ == Place{machine_.steps() - 1, machine_.cpu().pc()};
}

std::optional<RunStop> BreakpointTable::findCodeHit() {
    const CodeLocation here = inspector().location();
    const bool cameStraightBack = hasComeStraightBack();
    lastCodeHit_ = {machine_.steps(), here.pc};
    if (cameStraightBack && disassemble(machine_, here).instruction.flow == Disassembly::Flow::Repeat) {
        return std::nullopt;
    }
    const auto describe = [&] { return placeText(machine_, symbols_(), here); };
    for (const auto& [id, breakpoint] : breakpoints_) {
        const bool isHere =
            breakpoint.isEnabled && breakpoint.kind == Kind::Code && breakpoint.address == here.pc;
        if (auto stop = isHere ? trigger(id, describe) : std::nullopt) {
            return stop;
        }
    }
    if (!magicEncodings_.empty() &&
        std::ranges::count(magicEncodings_, disassemble(machine_, here).bytes) != 0) {
        return RunStop{RunStop::Cause::Breakpoint, "Magic breakpoint: " + describe(), RunStop::Sequel::GoOn};
    }
    return std::nullopt;
}

}  // namespace glassbox::emu
