#pragma once

#include "emu/code/code_cache.h"
#include "emu/code/region_former.h"
#include "emu/executor.h"
#include "ir/jit/jit.h"
#include "ir/passes/optimiser.h"

namespace glassbox::emu {

// Compiles warm blocks, runs generated code, and links its exits as they are taken.
class JitTier {
public:
    struct CacheFull {};  // Thrown by compiling: all code must be dropped before any runs.

    JitTier(const Cpu& cpu, CodeCache& cache, const EngineOptions& options, ExecutionStats& stats);

    // Returns the region's entry, or 0 if the block is beyond the JIT's limits.
    u32 compile(const Cpu& cpu, CodePage& page, BasicBlock& entry, const RegionFormer::BlockSource& source);
    // Code that takes a single step. It is neither kept nor linked to.
    u32 compileInstruction(const Cpu& cpu, const CodePage& page, u16 offset);

    // Links the exit just taken, if any, to the code at `offset`, which it led to.
    void linkLastExit(CodePage& page, u16 offset);
    void forgetLastExit() { lastExit_.reset(); }
    ir::Stop run(ir::Context& context, u32 code, i64 reserve);

    void unlink(u32 link) { jit_.unlink(link); }
    void clear();
    std::size_t bytesHeld() const { return jit_.bytesHeld(); }

private:
    std::optional<ir::Jit::Compiled> compileRegion();

    CodeCache& cache_;
    ExecutionStats& stats_;
    RegionFormer former_;
    ir::Optimiser optimiser_;
    ir::Jit jit_;
    ir::Region region_;
    std::optional<ir::Jit::Link> lastExit_;
};

}  // namespace glassbox::emu
