#pragma once

#include "emu/code/code_page.h"
#include "emu/cpu.h"
#include "emu/lifter.h"
#include "ir/interpreter/program_writer.h"

namespace glassbox::emu {

// Drives a front end along a page, and turns the control flow that it names into terminators.
class BlockLifter {
public:
    static constexpr unsigned kMaxInstructions = 64;
    // The trap code of an instruction whose bytes in the next page are not those of CodePage::tail.
    static constexpr u64 kStaleTail = ~u64{0};

    // Starts `region` afresh.
    BlockLifter(const Cpu& cpu, const CodePage& page, ir::Region& region);

    // Begins a block that only jumps to the run at `offset`, for a region whose first run has predecessors.
    void addEntryBlock(u16 offset);

    // Begins a block and lifts instructions into it: up to `limit`, a breakpoint, one that names control
    // flow, or as many as allowed. Returns how many.
    unsigned liftRun(u16 begin, unsigned limit);
    // Describes the latest run.
    void describe(BasicBlock& block);
    // Ends the run's block.
    void finish(const Successors& successors);
    // Points the edges that stay inside the region at the runs that begin at their offsets.
    void resolveEdges();

private:
    unsigned liftInstruction();
    void checkTail(unsigned bytes);
    std::optional<u16> jumpTarget() const;
    ir::Value targetAddress();
    void finishConditional(const Successors& successors);
    void finishCall(bool resumesInside);
    void jumpInside(u16 offset);

    const Cpu& cpu_;
    const CodePage& page_;
    Lifter lifter_;
    ir::BlockId block_ = 0;
    u16 begin_ = 0;
    u16 lastInstruction_ = 0;
    u16 end_ = 0;
    u16 instructions_ = 0;
    std::size_t lastMark_ = 0;

    struct Run {
        u16 offset;
        ir::BlockId block;
    };
    struct PendingEdge {
        std::size_t edge;
        u16 offset;
    };
    std::vector<Run> runs_;
    std::vector<PendingEdge> pendingEdges_;
};

// Its program lasts as long as the writer keeps it.
BasicBlock liftBlock(const Cpu& cpu, const CodePage& page, u16 offset, ir::Region& region,
                     ir::ProgramWriter& writer);
void liftOneInstruction(const Cpu& cpu, const CodePage& page, u16 offset, ir::Region& region);

}  // namespace glassbox::emu
