#pragma once

#include "emu/code/compile_queue.h"
#include "emu/code/region_former.h"

namespace glassbox::emu {

// Moves code up the tiers, by the rules in tiers.h.
class Promoter {
public:
    // What follows from a sample.
    struct Sampled {
        i64 stepsToProfile = 0;   // The interpreter should take so many now.
        unsigned nextWeight = 1;  // The next sample comes so many times later, and counts so many times.
    };

    Promoter(CompileQueue& queue, const EngineOptions& options, ExecutionStats& stats)
        : queue_(queue), options_(options), stats_(stats), former_(!options.compilesAtOnce()) {}

    // Whether the block has run often enough to leave the interpreter.
    bool isWarm(const BasicBlock& block) const {
        const bool isEager = queue_.hasTimeToSpare() && block.job == nullptr;
        return block.heat * (isEager ? kEagerness : 1) >= options_.compileAfter;
    }
    // For a warm block.
    void promote(const Cpu& cpu, CodePage& page, BasicBlock& entry, const RegionFormer::BlockSource& blocks,
                 const RegionFormer::PageSource& pages);
    // Generated code has paused at this place.
    Sampled noteSample(const Cpu& cpu, CodePage& page, u16 offset, unsigned weight,
                       const RegionFormer::PageSource& pages);

private:
    void formAgain(const Cpu& cpu, CodePage& page, CompiledRegion& region,
                   const RegionFormer::PageSource& pages);

    CompileQueue& queue_;
    const EngineOptions options_;
    ExecutionStats& stats_;
    RegionFormer former_;
};

}  // namespace glassbox::emu
