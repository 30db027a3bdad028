#pragma once

#include "emu/code/code_page.h"
#include "emu/processor/cpu.h"
#include "emu/processor/lifter.h"
#include "ir/interpreter/program_writer.h"

namespace glassbox::emu {

// Drives a front end along a page.
class BlockLifter {
public:
    static constexpr unsigned kMaxInstructions = 64;
    // The trap code of an instruction whose bytes in the next page are not those of CodeText::tail.
    static constexpr u64 kStaleTail = ~u64{0};

    // Starts `region` afresh.
    BlockLifter(const Cpu& cpu, CodeKey key, ir::Region& region, Lifter::Purpose purpose);

    // Lifts instructions into the current block: up to `limit`, a breakpoint, one that names control flow, or
    // as many as allowed. Returns how many. The page lies at `distance` from the region's.
    unsigned liftRun(const CodeText& page, i32 distance, u16 begin, unsigned limit,
                     const CodePage* breakpoints = nullptr);

    // These are about the latest run.
    void describe(BasicBlock& block);
    i32 nextOffset() const { return distance_ + end_; }
    ir::Value targetAddress();
    // Whether it has ended under a key that is not its page's, and so leaves.
    bool changesKey() const { return lifter.nextKey() != page_->key; }
    void makeLastMarkACheckpoint() { lifter.region().insts[lastMark_].op = ir::Op::Checkpoint; }

    Lifter lifter;

private:
    unsigned liftInstruction();
    u32 patchedBytesAhead() const;
    bool hasRoom(std::size_t ops) const;
    void checkTail(unsigned bytes);

    const Cpu& cpu_;
    const CodeText* page_ = nullptr;
    i32 distance_ = 0;
    u16 begin_ = 0;
    u16 lastInstruction_ = 0;
    u16 end_ = 0;
    u8 instructions_ = 0;
    bool reliesOnPatchedBytes_ = false;
    std::size_t lastMark_ = 0;
};

// These are in region_lifter.cpp.

struct LiftedRegion {
    unsigned instructions = 0;
    std::vector<ir::Jit::Resume> resumes;
};
// `pages` are as the plan numbers them.
LiftedRegion liftRegion(const Cpu& cpu, std::span<const CodeText* const> pages, const RegionPlan& plan,
                        ir::Region& region);
// One run, with every way out an exit.
BasicBlock liftAlone(const Cpu& cpu, const CodeText& page, u16 begin, unsigned limit, ir::Region& region,
                     const CodePage* breakpoints = nullptr);
// Its program lasts as long as the writer keeps it.
BasicBlock liftBlock(const Cpu& cpu, const CodePage& page, u16 offset, ir::Region& region,
                     ir::ProgramWriter& writer);
// For a debugger, to which its ops must look the same whatever has been patched before.
inline void liftOneInstruction(const Cpu& cpu, CodeText page, u16 offset, ir::Region& region) {
    page.patched = nullptr;
    liftAlone(cpu, page, offset, offset + 1, region);
}

}  // namespace glassbox::emu
