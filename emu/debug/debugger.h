#pragma once

#include "emu/control/run_control.h"
#include "emu/debug/hot_spots.h"
#include "emu/debug/line_ahead.h"
#include "emu/debug/reverse_search.h"

namespace glassbox::emu {

class Profiler;

// Lets a person control a machine, through any user interface. It has no thread: a command only sets the
// goal, and advance() works towards it. A command that throws InputError has changed nothing.
//
// It keeps one command under way at a time, which is an Errand forwards or a ReverseSearch, and remembers how
// the last one stopped. While it has no breakpoints, the machine runs as fast as without it.
class Debugger {
public:
    struct Options {
        History* history = nullptr;  // It needs the control's journal.
        bool isParallel = false;     // The machine's CPUs do not take turns.
        // At a reset: takes up any changes to the guest's files, and says whether there were some.
        std::function<bool()> reloadFiles = [] { return false; };
        bool samplesHotSpots = false;
        Profiler* profiler = nullptr;
    };

    // The debugger starts paused.
    Debugger(RunControl& control, SymbolSource symbols, Options options);
    Debugger(const Debugger&) = delete;
    Debugger& operator=(const Debugger&) = delete;
    ~Debugger();

    Machine& machine() const { return machine_; }
    Symbols& symbols() const { return symbols_(); }
    const Inspector& inspector() const { return machine_.cpu().inspector(); }
    BreakpointTable& breakpoints() { return breakpoints_; }
    const BreakpointTable& breakpoints() const { return breakpoints_; }
    const HotSpots& hotSpots() const { return hotSpots_; }
    // Null unless a profile is taken.
    Profiler* profiler() const { return options_.profiler; }

    // Throws InputError if the CPUs run in parallel, since the others would run on past a stop.
    void requireTurns() const;
    // The CPU that views show and steps are for. A stop chooses the one that it is about.
    void focusOn(unsigned cpu);

    // The frame of its call stack that names and steps are for. A stop chooses the innermost, unless it is at
    // the start of an inlined call and is about the caller's line.
    unsigned frameNumber() const { return frame_; }
    StackFrame frame() const;
    void chooseFrame(u64 number);

    void run() { start({Errand::Kind::Run}); }
    void runTo(u64 address) { start({Errand::Kind::Run, {inspector().locationOf(address).pc}}); }
    void stepOp() { start({Errand::Kind::Op}); }
    void stepInstruction() { start({Errand::Kind::Instruction}); }
    void stepOver() { start({Errand::Kind::Over}); }
    void stepOut() { stepLine(Stride::Out); }
    void stepLine(Stride stride);
    void pause();
    void reset();
    // Someone else has run the machine, or has put it into another state.
    void forgetStop();
    // Runs the rest of an instruction that stepOp() has begun.
    void finishInstruction();
    // While it is running: takes about a million steps, or waits for an idle guest as long as Outside does.
    void advance();
    bool isRunning() const { return errand_ || (reverse_ && reverse_->isUnderWay()); }
    const RunStop& lastStop() const { return stop_; }
    // Changes whenever the machine or a breakpoint may have, so that views need not be made again before.
    u64 revision() const { return revision_ + breakpoints_.revision(); }

    // Going back. A write to a register or to memory, or a reset, starts a new future, and what had come
    // after it is lost.
    History* history() const {
        return options_.history != nullptr && options_.history->hasBegun() ? options_.history : nullptr;
    }
    bool isInPast() const { return control_.isInPast(); }
    // Throws InputError if there is no history.
    ReverseSearch& reverse();
    void stepLineBack(Stride stride) { reverse().stepLineBack(stride, frame_); }
    void listWrites(const Storage& storage, bool onlyChanges) {
        reverse().listWrites(storage, onlyChanges, frame_);
    }

    // State.
    u64 evaluate(std::string_view expression) const;
    // The same, but it may also be a count with commas between its thousands.
    u64 evaluateStep(std::string_view text) const;
    Value valueOf(std::string_view expression) const;
    Places places() const { return {machine_, symbols(), frame()}; }
    MemoryView memory(MemoryView::Space space = MemoryView::Space::Virtual) const;
    void writeMemory(MemoryView::Space space, u64 address, std::span<const u8> bytes);
    // `index` is into Cpu::registers().
    void writeRegister(unsigned index, const ir::Bits& value);
    // What it held before the latest command that ran the machine.
    const ir::Bits& previousValue(unsigned index) const {
        return previousValues_[machine_.cpu().index()][index];
    }

private:
    void start(Errand::Goal goal);
    void beginCommand();
    void react(RunStop stop);
    void noteErrandDone();
    void arrive(RunStop stop, unsigned frame);
    void halt(RunStop stop);
    void rememberRegisters();
    void noteException(const ExceptionRecord& record);
    std::vector<u64> noteFetch(u64 address, std::span<const u8> page);
    void noteEdit(Journal::Entry entry);

    RunControl& control_;
    Machine& machine_;
    SymbolSource symbols_;
    Options options_;
    BreakpointTable breakpoints_;
    HotSpots hotSpots_;
    std::optional<Errand> errand_;
    std::optional<LineAhead> line_;  // It leads the errand.
    std::optional<ReverseSearch> reverse_;
    RunStop stop_;
    unsigned frame_ = 0;
    u64 revision_ = 0;
    std::vector<std::vector<ir::Bits>> previousValues_;  // By CPU.
};

}  // namespace glassbox::emu
