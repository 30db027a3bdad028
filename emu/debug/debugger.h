#pragma once

#include <map>

#include "emu/debug/code_view.h"
#include "emu/debug/expression.h"
#include "emu/debug/memory_view.h"
#include "emu/debug/symbols.h"
#include "emu/machine.h"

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

// Runs a machine under control, for any user interface. It has no thread: a command only sets the goal, and
// advance() works towards it. A command that throws InputError has changed nothing.
class Debugger {
public:
    using BreakpointId = unsigned;

    struct Options {
        bool reboots = true;
        u64 stepLimit = Machine::kNoStepLimit;
    };
    struct Stop {
        enum class Cause : u8 {
            Paused,  // At the start and after a reset, too.
            Stepped,
            Breakpoint,
            Crashed,  // The text is the crash report.
            Ended,    // Only a reset lets it go on.
        };
        Cause cause = Cause::Paused;
        std::string text;
        std::optional<BreakpointId> breakpoint;
        std::optional<WatchHit> access;
        Machine::Ending ending = Machine::Ending::Quit;  // For Crashed and Ended.
    };
    struct HotRegion {
        u64 address;
        u64 samples;
        bool isCompiled;
    };

    // The machine has booted. The debugger starts paused.
    Debugger(Machine& machine, Outside& outside, Symbols& symbols, const Options& options);
    Debugger(const Debugger&) = delete;
    Debugger& operator=(const Debugger&) = delete;
    ~Debugger();

    Machine& machine() const { return machine_; }
    Symbols& symbols() const { return symbols_; }
    const Inspector& inspector() const;

    // Control.
    void run();
    void runTo(u64 address);
    void stepOp();
    void stepInstruction();
    // One instruction, with whatever it calls or is interrupted by.
    void stepOver();
    void stepOut();
    void pause();
    void reset();
    // While it is running: takes about a million steps, or waits for an idle guest as long as Outside does.
    void advance();
    bool isRunning() const { return goal_.has_value(); }
    const Stop& lastStop() const { return stop_; }
    // Changes whenever the machine may have, so that views need not be made again before.
    u64 revision() const { return revision_; }

    // Breakpoints.
    BreakpointId add(const Breakpoint& breakpoint);
    void change(BreakpointId id, const Breakpoint& breakpoint);
    void remove(BreakpointId id);
    const std::map<BreakpointId, Breakpoint>& breakpoints() const { return breakpoints_; }
    // See Inspector::magicBreakpoints().
    void setStopsAtMagicBreakpoints(bool stops);

    // State.
    u64 evaluate(std::string_view expression) const;
    MemoryView memory(MemoryView::Space space = MemoryView::Space::Virtual) const;
    void writeMemory(MemoryView::Space space, u64 address, std::span<const u8> bytes);
    // `index` is into Cpu::registers().
    void writeRegister(unsigned index, const ir::Bits& value);
    // What it held before the latest command that ran the machine.
    const ir::Bits& previousValue(unsigned index) const { return previousValues_[index]; }
    // The IR of the instruction at pc, with the values that stepOp() has computed.
    std::vector<IrLine> currentIr() const;
    // By a sample after each advance(), the hottest first.
    std::vector<HotRegion> hottestRegions(std::size_t count) const;

private:
    struct Goal {
        enum class Kind : u8 { Run, Op, Instruction, Over, Out };
        Kind kind;
    };

    Machine& machine_;
    Symbols& symbols_;
    std::optional<Goal> goal_;
    Stop stop_;
    u64 revision_ = 0;
    std::map<BreakpointId, Breakpoint> breakpoints_;
    std::vector<ir::Bits> previousValues_;
};

}  // namespace glassbox::emu
