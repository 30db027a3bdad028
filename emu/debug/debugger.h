#pragma once

#include <map>

#include "emu/debug/code_view.h"
#include "emu/debug/expression.h"
#include "emu/debug/symbols.h"
#include "emu/processor/memory_view.h"
#include "emu/time/traveller.h"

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
        Journal* journal = nullptr;  // If that is what the Outside is.
        History* history = nullptr;  // It needs the journal.
        // At a reset: takes up any changes to the guest's files, and says whether there were some.
        std::function<bool()> reloadFiles = [] { return false; };
    };
    struct Stop {
        enum class Cause : u8 {
            Paused,  // At the start and after a reset, too.
            Stepped,
            Breakpoint,
            Crashed,  // The text is the crash report.
            Ended,    // Only a reset lets it go on, or going back.
            Found,    // The end of a search for a write, which the text describes.
            StartOfHistory,
            EndOfRecording,
            Departed,
        };
        Cause cause = Cause::Paused;
        std::string text;
        std::optional<BreakpointId> breakpoint;
        std::optional<WatchHit> access;
        Machine::Ending ending = Machine::Ending::Quit;  // For Crashed and Ended.
        std::optional<unsigned> cpu;                     // That met the breakpoint.
    };
    struct HotRegion {
        u64 address;
        u64 samples;  // Each counts as many steps as went before it.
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

    // The CPU that views show and steps are for. A stop chooses the one that it is about.
    void focusOn(unsigned cpu);

    // Control. Turns are the guest's own, so other CPUs may run before or during a step.
    void run();
    void runTo(u64 address);
    void stepOp();
    void stepInstruction();
    // One instruction, with whatever it calls or is interrupted by.
    void stepOver();
    void stepOut();
    void pause();
    void reset();
    // Runs the rest of an instruction that stepOp() has begun.
    void finishInstruction();
    // While it is running: takes about a million steps, or waits for an idle guest as long as Outside does.
    void advance();
    bool isRunning() const { return goal_.has_value(); }
    const Stop& lastStop() const { return stop_; }
    // Changes whenever the machine may have, so that views need not be made again before.
    u64 revision() const { return revision_; }

    // Going back. These throw InputError if there is no history. A write to a register or to memory, or a
    // reset, starts a new future, and what had come after it is lost.
    History* history() const { return options_.history; }
    bool isInPast() const { return options_.journal != nullptr && options_.journal->isPast(); }
    void stepOpBack();
    void stepInstructionBack();
    // To before the call or the interrupt that has just returned, or else by one instruction.
    void stepOverBack();
    // To the latest breakpoint. For a watchpoint, that is before the access.
    void runBack();
    // These two stop before the instruction, and at no breakpoint. Devices' writes count too.
    void goToLastWrite(MemoryView::Space space, u64 address, u64 bytes);
    void goToLastChange(unsigned registerIndex);
    // The name of a register, or an expression for an address and perhaps, after a comma, one for a length.
    void goToLastWrite(std::string_view what);
    // Either way, but not past the present.
    void goTo(u64 step);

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
    const ir::Bits& previousValue(unsigned index) const {
        return previousValues_[machine_.cpu().index()][index];
    }
    // The IR of the instruction at pc, with the values that stepOp() has computed.
    std::vector<IrLine> currentIr() const;
    // By a sample after each advance(), the hottest first.
    std::vector<HotRegion> hottestRegions(std::size_t count) const;

private:
    struct Goal {
        enum class Kind : u8 { Run, Op, Instruction, Over, Out, Travel };
        Kind kind;
        u64 lastStep = Machine::kNoStepLimit;
        // Where to stop, with a stack no deeper than this.
        std::vector<u64> destinations;
        u64 leastStackAddress = 0;
        // The instruction that is being stepped over, and the count of exceptions before it.
        GuestLine origin;
        u64 exceptions = 0;
        const Cpu* cpu = nullptr;  // That had the focus.
        bool awaitsTurn = false;
    };

    void start(Goal goal);
    void halt(Stop stop);
    void rememberRegisters();
    void beginStep(Goal& goal);
    void afterStep(Goal& goal);
    void checkArrival(Goal& goal);
    void sample(u64 steps);
    void react(Machine::Ending ending, Goal& goal);

    void noteEdit(Journal::Entry entry);

    // These are in debugger_reverse.cpp.
    Traveller& setOut();
    void arrive(Stop stop);
    void arriveAt(u64 step, const Stop& stop);
    void arriveAtFind(std::optional<u64> step);
    void arriveAtWrite(std::optional<u64> step, u64 origin);
    void takeOps(u64 count);
    Traveller::Quarry breakpointQuarry(u64 origin);
    Traveller::Quarry changeQuarry(unsigned registerIndex, u64 first, u64 stride);
    void searchForCaller(u64 origin);

    void installBreakpoints();
    bool catches(const Breakpoint& breakpoint, const ExceptionRecord& record) const;
    void noteException(const ExceptionRecord& record);
    std::optional<Stop> trigger(BreakpointId id, const std::function<std::string()>& describe);
    std::optional<Stop> findHit(Machine::Ending ending);
    std::optional<Stop> findCodeHit();

    Machine& machine_;
    Outside& outside_;
    Symbols& symbols_;
    Options options_;
    std::optional<Goal> goal_;
    Stop stop_;
    u64 revision_ = 0;
    u64 stepsAtBoundary_ = 0;  // The machine's own count includes an instruction that has only begun.
    std::vector<std::vector<ir::Bits>> previousValues_;  // By CPU.
    std::map<u64, HotRegion> samples_;

    std::optional<Traveller> traveller_;
    Stop find_;                         // The latest of a search.
    std::optional<u64> interruptedPc_;  // A search is for an exception from there.

    BreakpointId nextId_ = 1;
    std::map<BreakpointId, Breakpoint> breakpoints_;
    std::map<BreakpointId, Expression> conditions_;
    std::vector<BreakpointId> watchIds_;  // By WatchHit::index.
    std::vector<std::vector<u8>> magicEncodings_;
    std::vector<ExceptionRecord> caught_;
    std::pair<u64, u64> lastCodeHit_;  // Its step and address.
};

}  // namespace glassbox::emu
