#pragma once

#include <map>

#include "emu/control/run_stop.h"
#include "emu/debug/expression.h"
#include "emu/debug/symbols.h"

namespace glassbox::emu {

struct Breakpoint {
    enum class Kind : u8 { Code, Access, Fault, Interrupt, SystemCall };

    Kind kind = Kind::Code;
    u64 address = 0;        // For Code. It is virtual, and holds in every address space.
    Watchpoint watch;       // For Access.
    std::string name;       // For exceptions: only those whose name starts so, such as "#PF".
    std::string condition;  // An Expression. With one, the machine stops only where it is not 0.
    bool isEnabled = true;
    u64 hits = 0;
};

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

    // The rest is for the other parts of the debugger.

    // Where a command itself needs the machine to stop, beside the user's breakpoints. Such a stop is no hit.
    struct Lookout {
        std::vector<u64> addresses;
        std::optional<u64> exceptionsFrom;  // The address of an instruction.
    };
    void arm(Lookout lookout);
    void dropLookout() { lookout_ = {}; }
    bool canStop() const { return !breakpoints_.empty() || !magicEncodings_.empty(); }
    bool hasWatchpoints() const { return !watchIds_.empty(); }

    // Stops the machine if the exception is one to stop for.
    void noteException(const ExceptionRecord& record);
    // Those that have stopped the machine since the last findHit().
    const std::vector<ExceptionRecord>& caught() const { return caught_; }
    // The CPU sets off from here, so a breakpoint here must not stop it.
    void passPresentPlace();
    // Whether the CPU was stopped at this address one step ago, as it is between a string instruction's
    // repeats.
    bool hasComeStraightBack() const;

    // Takes all that the probes have seen. `isAtProbe` says that one of them has stopped the machine.
    std::optional<RunStop> findHit(bool isAtProbe);
    void forgetHits();
    void countHit(BreakpointId id);

private:
    struct Place {
        u64 step = 0, pc = 0;
        bool operator==(const Place&) const = default;
    };

    const Inspector& inspector() const { return machine_.cpu().inspector(); }
    void setProbes();
    bool catches(const Breakpoint& breakpoint, const ExceptionRecord& record) const;
    std::optional<RunStop> trigger(BreakpointId id, const std::function<std::string()>& describe);
    std::optional<RunStop> findCodeHit();

    Machine& machine_;
    SymbolSource symbols_;
    u64 revision_ = 0;
    BreakpointId nextId_ = 1;
    std::map<BreakpointId, Breakpoint> breakpoints_;
    std::map<BreakpointId, Expression> conditions_;
    std::vector<BreakpointId> watchIds_;  // By WatchHit::index.
    std::vector<std::vector<u8>> magicEncodings_;
    Lookout lookout_;
    std::vector<ExceptionRecord> caught_;
    Place lastCodeHit_;
};

}  // namespace glassbox::emu
