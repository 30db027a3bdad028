#include "emu/debug/breakpoint_table.h"

#include <strings.h>

#include <algorithm>
#include <utility>

#include "emu/base/input_error.h"
#include "emu/debug/code_view.h"
#include "emu/debug/views.h"

namespace glassbox::emu {

using Binding = Breakpoint::Binding;
using Kind = Breakpoint::Kind;

namespace {

Kind kindFor(const ExceptionRecord& record) {
    constexpr std::array kKinds{Kind::Fault, Kind::Interrupt, Kind::SystemCall};
    return kKinds.at(static_cast<unsigned>(record.kind));
}

std::string accessText(const WatchHit& hit, const Breakpoint& breakpoint) {
    const Watchpoint& watch = breakpoint.watch;
    const std::string old = watch.onlyChanges && hit.isStore ? fmt::format(" over {:#x}", hit.oldValue) : "";
    return fmt::format("{} {:#x}{} {} {}{:#x} ({} byte{})", hit.isStore ? "wrote" : "read", hit.value, old,
                       hit.isStore ? "to" : "from", watch.space == Watchpoint::Space::Port ? "port " : "",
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
        conditions_.insert_or_assign(
            id, Expression{breakpoint.condition, machine_, symbols_(), breakpoint.addresses});
    }
    breakpoints_[id] = breakpoint;
    for (u64& address : breakpoints_[id].addresses) {
        address = inspector().locationOf(address).pc;
    }
    if (breakpoint.kind == Kind::Warning) {
        forgetWarnings();
    }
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
    lookUpAgain();
    setProbes();
}

bool BreakpointTable::needsSymbols() const {
    return std::ranges::any_of(breakpoints_,
                               [](const auto& entry) { return entry.second.binding != Binding::Address; });
}

// Returns whether the symbols have changed.
bool BreakpointTable::lookUpAgain() {
    if (!needsSymbols()) {
        return false;
    }
    const Symbols& symbols = symbols_();
    if (std::exchange(symbolRevision_, symbols.revision()) == symbols.revision()) {
        return false;
    }
    const Places places{machine_, symbols};
    for (auto& [id, breakpoint] : breakpoints_) {
        if (breakpoint.binding != Binding::Address) {
            places.follow(breakpoint);
        }
    }
    areProbesStale_ = true;
    ++revision_;
    return true;
}

void BreakpointTable::followSymbols() {
    lookUpAgain();
    if (areProbesStale_) {
        setProbes();
    }
}

// The probes cannot be set in the middle of a fetch, so the watchpoints wait for the end of the slice.
std::vector<u64> BreakpointTable::noteFetch(u64 address, std::span<const u8> page) {
    if (needsSymbols()) {
        symbols_().notice(address, page);
    }
    if (!lookUpAgain()) {
        return {};
    }
    machine_.endSlice();
    return codeAddresses();
}

std::vector<u64> BreakpointTable::codeAddresses() const {
    std::vector<u64> addresses = lookout_.addresses;
    for (const auto& [id, breakpoint] : breakpoints_) {
        if (breakpoint.isEnabled && breakpoint.kind == Kind::Code) {
            addresses.insert(addresses.end(), breakpoint.addresses.begin(), breakpoint.addresses.end());
        }
    }
    return addresses;
}

void BreakpointTable::setProbes() {
    std::vector<Watchpoint> watchpoints;
    watchIds_.clear();
    for (const auto& [id, breakpoint] : breakpoints_) {
        if (breakpoint.isEnabled && breakpoint.kind == Kind::Access) {
            watchpoints.push_back(breakpoint.watch);
            watchIds_.push_back(id);
        }
    }
    watchpoints.insert(watchpoints.end(), lookout_.watchpoints.begin(), lookout_.watchpoints.end());
    machine_.executor().probes().setBreakpoints(codeAddresses());
    machine_.executor().probes().setWatchpoints(std::move(watchpoints));
    areProbesStale_ = false;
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

void BreakpointTable::noteWarning(const Warning& warning) {
    const bool isWanted = std::ranges::any_of(breakpoints_, [](const auto& entry) {
        return entry.second.isEnabled && entry.second.kind == Kind::Warning;
    });
    if (isWanted && !warning_ && warned_.emplace(warning.kind, warning.use.pc).second) {
        warning_ = warning;
        machine_.end(Machine::Ending::Breakpoint);
    }
}

// A condition that cannot be worked out stops the machine too, so that it can be mended.
std::optional<RunStop> BreakpointTable::trigger(BreakpointId id,
                                                const std::function<std::string()>& describe) {
    std::string trouble;
    try {
        if (const auto condition = conditions_.find(id);
            condition != conditions_.end() && !condition->second.holds()) {
            return std::nullopt;
        }
    } catch (const InputError& error) {
        trouble = fmt::format("; its condition fails: {}", error.what());
    }
    return RunStop{.cause = RunStop::Cause::Breakpoint,
                   .text = fmt::format("Breakpoint {}{}: {}{}", id, cpuText(machine_), describe(), trouble),
                   .breakpoint = id,
                   .cpu = machine_.cpu().index()};
}

std::optional<RunStop> BreakpointTable::findHit(bool isAtProbe) {
    const std::vector<WatchHit> accesses = machine_.executor().probes().takeWatchHits();
    const std::vector<ExceptionRecord> exceptions = std::exchange(caught_, {});
    lookoutHits_.clear();
    for (const WatchHit& access : accesses) {
        if (access.index >= watchIds_.size()) {
            lookoutHits_.emplace_back(access).index -= watchIds_.size();
        }
    }
    if (std::optional<RunStop> stop = findWarningHit()) {
        return stop;
    }
    for (const WatchHit& access : accesses) {
        if (access.index >= watchIds_.size()) {
            continue;
        }
        const BreakpointId id = watchIds_[access.index];
        std::optional<RunStop> stop = trigger(id, [&] {
            CodeLocation location = inspector().location();
            location.pc = access.pc;
            return placeText(machine_, symbols_(), location) + " " + accessText(access, breakpoints_.at(id));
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

std::optional<RunStop> BreakpointTable::findWarningHit() {
    const std::optional<Warning> warning = std::exchange(warning_, std::nullopt);
    if (!warning) {
        return std::nullopt;
    }
    const auto describe = [&] { return warningText(machine_, symbols_(), *warning); };
    for (const auto& [id, breakpoint] : breakpoints_) {
        const bool isForIt = breakpoint.isEnabled && breakpoint.kind == Kind::Warning;
        if (auto stop = isForIt ? trigger(id, describe) : std::nullopt) {
            return stop;
        }
    }
    warned_.erase({warning->kind, warning->use.pc});  // Its condition may hold the next time.
    return std::nullopt;
}

void BreakpointTable::forgetHits() {
    machine_.executor().probes().takeWatchHits();
    caught_.clear();
    warning_.reset();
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

// Another address space may have other code at the address.
bool BreakpointTable::isAt(const Breakpoint& breakpoint, u64 pc) const {
    if (!breakpoint.isEnabled || breakpoint.kind != Kind::Code ||
        std::ranges::count(breakpoint.addresses, pc) == 0) {
        return false;
    }
    if (breakpoint.binding == Binding::Source) {
        return symbols_().isPresent(pc, breakpoint.place);
    }
    return breakpoint.binding == Binding::Address || symbols_().isPresent(pc);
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
        if (auto stop = isAt(breakpoint, here.pc) ? trigger(id, describe) : std::nullopt) {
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
