#pragma once

#include "emu/debug/breakpoint_table.h"
#include "emu/processor/memory_view.h"
#include "emu/time/traveller.h"

namespace glassbox::emu {

// The debugger's commands that go back. Each works out which step of history the user wants, mostly by
// running stretches of it again, and takes the machine there. A command only sets out, and advance() does the
// work.
class ReverseSearch {
public:
    struct Listener {
        std::function<void()> setOut;  // Comes before the machine is touched.
        std::function<void(RunStop)> arrive;
    };

    ReverseSearch(Machine& machine, History& history, BreakpointTable& breakpoints, SymbolSource symbols,
                  Listener listener);

    void stepOpBack();
    void stepInstructionBack();
    // To before the call or the interrupt that has just returned, or else by one instruction.
    void stepOverBack();
    // To the latest breakpoint. For a watchpoint, that is before the access.
    void runBack();
    // These stop before the instruction, and at no breakpoint. Devices' writes count too.
    void goToLastWrite(MemoryView::Space space, u64 address, u64 bytes);
    void goToLastChange(unsigned registerIndex);
    // The name of a register, or an expression for an address and perhaps, after a comma, one for a length.
    void goToLastWrite(std::string_view what);
    // Either way, but not past the present.
    void goTo(u64 step);

    bool isUnderWay() const { return cpu_ != nullptr; }
    // Returns false if the machine has departed from its journal.
    bool advance() { return traveller_.advance(); }
    // Leaves the machine wherever it is.
    void cancel();

private:
    using Quarry = Traveller::Quarry;
    // What stepping back over a return looks for.
    struct Caller {
        BreakpointTable::Lookout lookout;
        u64 leastStackAddress = 0;
    };

    const Inspector& inspector() const { return machine_.cpu().inspector(); }
    void setOut();
    void arriveAt(u64 step, const RunStop& stop);
    void arriveAtFind(std::optional<u64> step);
    void arriveAtWrite(std::optional<u64> step, u64 origin);
    void takeOps(u64 count);
    Quarry breakpointQuarry(u64 origin, const BreakpointTable::Lookout& lookout = {});
    Quarry changeQuarry(unsigned registerIndex, u64 first, u64 stride);
    void searchForCaller(u64 origin, const Caller& caller);

    Machine& machine_;
    History& history_;
    BreakpointTable& breakpoints_;
    SymbolSource symbols_;
    Listener listener_;
    Traveller traveller_;
    const Cpu* cpu_ = nullptr;  // That had the focus when it set out.
    RunStop find_;              // The latest of a search.
};

}  // namespace glassbox::emu
