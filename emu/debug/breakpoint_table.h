#pragma once

#include <map>
#include <set>

#include "emu/control/run_stop.h"
#include "emu/debug/expression.h"
#include "emu/debug/places.h"

namespace glassbox::emu {

// The user's breakpoints. It sets the machine's probes for them, and works out which of them a stop is for.
class BreakpointTable {
public:
    BreakpointTable(Machine& machine, SymbolSource symbols)
        : machine_(machine), symbols_(std::move(symbols)) {}

    // These throw InputError for a breakpoint that makes no sense, and have then changed nothing.
    BreakpointId add(const Breakpoint& breakpoint);
    void change(BreakpointId id, const Breakpoint& breakpoint);
    void remove(BreakpointId id);
    const std::map<BreakpointId, Breakpoint>& all() const { return breakpoints_; }
    // See Inspector::magicBreakpoints().
    void setStopsAtMagic(bool stops);
    u64 revision() const { return revision_; }
    // Moves those that follow the symbols, if these have changed.
    void followSymbols();

    // The rest is for the other parts of the debugger.

    // Where a command itself needs the machine to stop, beside the user's breakpoints. Such a stop is no hit.
    struct Lookout {
        std::vector<u64> addresses;
        std::optional<u64> exceptionsFrom;  // The address of an instruction.
        std::vector<Watchpoint> watchpoints;
    };
    void arm(Lookout lookout);
    void dropLookout() { lookout_ = {}; }
    bool canStop() const { return !breakpoints_.empty() || !magicEncodings_.empty(); }
    bool hasWatchpoints() const { return !watchIds_.empty(); }

    // Stops the machine if the exception is one to stop for.
    void noteException(const ExceptionRecord& record);
    // Likewise, once for each place in the guest's code.
    void noteWarning(const Warning& warning);
    void forgetWarnings() { warned_.clear(); }
    // See Probes::FetchListener. Code that a breakpoint names may turn out to lie in this page.
    std::vector<u64> noteFetch(u64 address, std::span<const u8> page);
    // The exceptions that have stopped the machine since the last findHit().
    const std::vector<ExceptionRecord>& caught() const { return caught_; }
    // The CPU sets off from here, so a breakpoint here must not stop it.
    void passPresentPlace();
    // Whether the CPU was stopped at this address one step ago, as it is between a string instruction's
    // repeats.
    bool hasComeStraightBack() const;

    // Takes all that the probes have seen. `isAtProbe` says that one of them has stopped the machine.
    std::optional<RunStop> findHit(bool isAtProbe);
    // Those of the lookout's watchpoints that the latest findHit() has taken.
    const std::vector<WatchHit>& lookoutHits() const { return lookoutHits_; }
    void forgetHits();
    void countHit(BreakpointId id);

private:
    struct Place {
        u64 step = 0, pc = 0;
        bool operator==(const Place&) const = default;
    };

    const Inspector& inspector() const { return machine_.cpu().inspector(); }
    void setProbes();
    std::vector<u64> codeAddresses() const;
    bool needsSymbols() const;
    bool lookUpAgain();
    bool isAt(const Breakpoint& breakpoint, u64 pc) const;
    bool catches(const Breakpoint& breakpoint, const ExceptionRecord& record) const;
    std::optional<RunStop> trigger(BreakpointId id, const std::function<std::string()>& describe);
    std::optional<RunStop> findWarningHit();
    std::optional<RunStop> findCodeHit();

    Machine& machine_;
    SymbolSource symbols_;
    u64 revision_ = 0;
    std::optional<u64> symbolRevision_;
    bool areProbesStale_ = false;
    BreakpointId nextId_ = 1;
    std::map<BreakpointId, Breakpoint> breakpoints_;
    std::map<BreakpointId, Expression> conditions_;
    std::vector<BreakpointId> watchIds_;  // By WatchHit::index.
    std::vector<std::vector<u8>> magicEncodings_;
    Lookout lookout_;
    std::vector<WatchHit> lookoutHits_;
    std::vector<ExceptionRecord> caught_;
    std::optional<Warning> warning_;
    std::set<std::pair<Warning::Kind, u64>> warned_;
    Place lastCodeHit_;
};

}  // namespace glassbox::emu
