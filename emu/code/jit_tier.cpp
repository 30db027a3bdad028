#include "emu/code/jit_tier.h"

#include <chrono>
#include <stdexcept>
#include <utility>

namespace glassbox::emu {

namespace {
// Any one region must fit, however small the cache.
constexpr std::size_t kLeastCodeBytes = 16 << 20;
}  // namespace

JitTier::JitTier(const Cpu& cpu, CodeCache& cache, const EngineOptions& options, ExecutionStats& stats)
    : cache_(cache),
      stats_(stats),
      former_(options.compileAfter != 0),
      optimiser_(options.passes, options.verifyIr),
      jit_(cpu.layout(), cpu.instructionAlignmentLog2(), std::max(options.codeCacheBytes, kLeastCodeBytes)) {}

std::optional<ir::Jit::Compiled> JitTier::compileRegion() {
    const std::size_t bytesBefore = jit_.codeBytes();
    std::optional<ir::Jit::Compiled> compiled;
    try {
        optimiser_.run(region_);
        compiled = jit_.compile(region_);
    } catch (const std::length_error&) {
        return std::nullopt;
    }
    if (!compiled) {
        throw CacheFull{};
    }
    ++stats_.regionsCompiled;
    stats_.hostCodeBytes += jit_.codeBytes() - bytesBefore;
    stats_.instructionsCompiled += std::ranges::count(
        region_.insts, ir::Attribute::Offset, [](const ir::Inst& inst) { return info(inst.op).attribute; });
    return compiled;
}

u32 JitTier::compile(const Cpu& cpu, CodePage& page, BasicBlock& entry,
                     const RegionFormer::BlockSource& source) {
    const auto started = std::chrono::steady_clock::now();
    CompiledRegion record{former_.form(cpu, page, entry, source, region_)};
    const std::optional<ir::Jit::Compiled> compiled = compileRegion();
    if (compiled) {
        record.entries.push_back({entry.range.begin, compiled->entry});
        for (const ir::Jit::Resume& resume : compiled->resumes) {
            if (resume.offset != entry.range.begin) {
                record.entries.push_back({resume.offset, resume.code});
            }
        }
        cache_.add(page, std::move(record));
    }
    stats_.compileNanoseconds += Nanoseconds{std::chrono::steady_clock::now() - started}.count();
    return compiled ? compiled->entry : 0;
}

u32 JitTier::compileInstruction(const Cpu& cpu, const CodePage& page, u16 offset) {
    liftOneInstruction(cpu, page, offset, region_);
    const std::optional<ir::Jit::Compiled> compiled = compileRegion();
    return compiled ? compiled->entry : 0;
}

void JitTier::linkLastExit(CodePage& page, u16 offset) {
    const std::optional<ir::Jit::Link> exit = std::exchange(lastExit_, std::nullopt);
    if (exit && jit_.link(*exit, page.entryAt(offset), page.id)) {
        cache_.noteLink(page, offset, *exit);
    }
}

ir::Stop JitTier::run(ir::Context& context, u32 code, i64 reserve) {
    const i64 budget = context.budget;
    const ir::Jit::Result result = jit_.run(context, code, reserve);
    lastExit_ = result.unlinked;
    ++stats_.generatedEntries;
    stats_.generatedSteps += budget - context.budget;
    return result.stop;
}

void JitTier::clear() {
    jit_.clear();
    lastExit_.reset();
}

}  // namespace glassbox::emu
