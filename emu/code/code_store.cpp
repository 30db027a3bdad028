#include "emu/code/code_store.h"

#include <sched.h>

#include <thread>

#include "emu/code/block_lifter.h"
#include "ir/checker.h"

namespace glassbox::emu {

namespace {

// Any one region must fit, however small the cache.
constexpr std::size_t kLeastCodeBytes = 16 << 20;
// A key's id shares a TLB tag with the page, and with the bits that make an address misaligned under any key.
constexpr unsigned kCoarsestAlignmentLog2 = 2;

}  // namespace

bool hostSupportsJit() { return ir::Jit::hostIsSupported(); }

unsigned hostCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : std::thread::hardware_concurrency();
}

JitParts::JitParts(const Cpu& cpu, CodeCache& cache, const EngineOptions& options, ExecutionStats& stats,
                   DebugHooks& hooks)
    : jit(cpu.layout(), std::max(options.codeCacheBytes, kLeastCodeBytes), &stats.meter, options.threads > 1),
      queue(cpu, jit, cache, options, stats, hooks),
      promoter(queue, options, stats) {}

CodeStore::CodeStore(Ram& ram, MappingCache& mappings, const EngineOptions& options, ExecutionStats& stats,
                     DebugHooks& hooks)
    : mappings_(mappings),
      options_(options),
      stats_(stats),
      hooks_(hooks),
      cache_(options.codeCacheBytes, ram, mappings.tlb(), stats,
             {[this](ir::Jit::Link link) { jitParts_->jit.unlink(link); },
              [this](u32 gate) { jitParts_->jit.close(gate); }}) {}

JitParts* CodeStore::jitPartsFor(const Cpu& cpu) {
    if (options_.engine != Engine::Jit) {
        return nullptr;
    }
    return jitParts_ ? &*jitParts_ : &jitParts_.emplace(cpu, cache_, options_, stats_, hooks_);
}

CodeStore::KnownSpace CodeStore::learnSpace(const CodeSpace& space) {
    const auto nextId = [this] { return (keyIds_.size() + 1) << kCoarsestAlignmentLog2; };
    if (cache_.isFull() || nextId() >= ir::kPageSize) {
        ++stats_.cacheRecycles;
        clear();
    }
    return {space, keyIds_.try_emplace(space.key, nextId()).first->second};
}

CodePage& CodeStore::pageFor(const Cpu& cpu, PageFrame frame, const KnownSpace& known) {
    CodePage& page = cache_.page(frame, known.space);
    page.keyId = known.keyId;
    hooks_.markPage(page, cpu.pc(), cache_);
    return page;
}

BasicBlock& CodeStore::blockAt(const Cpu& cpu, CodePage& page, u16 offset) {
    if (BasicBlock* block = page.blockAt(offset)) {
        return *block;
    }
    const ir::Meter::Span span{stats_.meter, ir::Activity::Lifting};
    ++stats_.blocksLifted;
    const BasicBlock lifted = liftBlock(cpu, page, offset, scratch_, programWriter_);
    if (options_.verifyIr) {
        ir::verify(scratch_, "lifting");
    }
    hooks_.noteLifted((cpu.pc() & ~ir::kPageOffsetMask) | page.addressOf(offset), scratch_);
    return cache_.add(page, lifted);
}

void CodeStore::restoreBlocks(const Cpu& cpu, CodePage& page) {
    constexpr u32 kUsualTimes = 9;
    const auto timesOf = [](RegionPlan::Way way) { return way.isRare ? u32{way.isInside()} : kUsualTimes; };
    for (CompiledRegion& region : page.regions) {
        if (!std::exchange(region.lacksBlocks, false)) {
            continue;
        }
        for (const RegionPlan::Run& run : region.plan.runs) {
            BasicBlock& block = blockAt(cpu, page, run.range.begin);
            if (block.range.end == run.range.end && block.timesJumped + block.timesWentOn == 0) {
                block.timesJumped = block.ending == FlowKind::Next ? 0 : timesOf(run.jump);
                block.timesWentOn = block.goesOn() && block.ending != FlowKind::Call ? timesOf(run.next) : 0;
            }
        }
    }
}

BasicBlock CodeStore::liftOneStep(const Cpu& cpu, const CodePage& page, u16 offset) {
    BasicBlock block = liftAlone(cpu, page, offset, offset + 1, scratch_);
    block.program = programWriter_.write(scratch_);
    return block;
}

void CodeStore::clear() {
    mappings_.dropAll();
    if (jitParts_) {
        jitParts_->queue.clear();
        jitParts_->jit.clear();
    }
    cache_.clear();
    keyIds_.clear();
    recentSpaces_ = {};
}

}  // namespace glassbox::emu
