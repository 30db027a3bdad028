#include "emu/code/trip.h"

#include <utility>

#include "ir/interpreter/interpreter.h"

namespace glassbox::emu {

using ir::kPageOffsetMask;
using ir::Stop;

namespace {

constexpr i64 kReserve = ir::Jit::kMaxStepsBetweenChecks;
// Generated code must pause to look for a recall, which is costly. But the caller waits until it does.
constexpr i64 kStepsBetweenLooks = 1 << 16, kStepsBetweenKeenLooks = 1 << 13;

}  // namespace

Trip::Trip(Cpu& cpu, CodeFinder& finder, CodeStore& store, MappingCache& mappings, ExecutionStats& stats,
           SpinWatch& spinWatch)
    : cpu_(cpu),
      context_(cpu.context()),
      finder_(finder),
      store_(store),
      jit_(store.jitPartsFor(cpu)),
      mappings_(mappings),
      stats_(stats),
      spinWatch_(spinWatch),
      knownBlocks_(jit_ == nullptr ? 1 << kKnownBlocksLog2 : 0) {}

void Trip::noteBlock(const BasicBlock& block) {
    if (std::exchange(knownAtDropCount_, store_.cache().dropCount()) != knownAtDropCount_) {
        std::ranges::fill(knownBlocks_, KnownBlock{});
    }
    if (!block.isBreakpoint) {
        knownBlocks_[indexOf(block.pageId, block.range.begin)] = {block.pageId, block.range.begin,
                                                                  &block.program};
    }
}

// A block can be dropped only by a write to its frame, which recalls the CPU since the TLB has that frame.
const ir::Program* Trip::findBlock() const {
    const ir::TlbTable::CodeEntry* entry = finder_.entryInTlb(context_.pc);
    if (entry == nullptr || (!cpu_.isLent() && knownAtDropCount_ != store_.cache().dropCount())) {
        return nullptr;
    }
    const u32 pageId = CodeFinder::pageIdOf(*entry);
    const u16 offset = context_.pc & kPageOffsetMask;
    const KnownBlock& known = knownBlocks_[indexOf(pageId, offset)];
    return known.pageId == pageId && known.offset == offset ? known.program : nullptr;
}

u32 Trip::findGate() const {
    const ir::TlbTable::CodeEntry* entry = finder_.entryInTlb(context_.pc);
    if (entry == nullptr) {
        return 0;
    }
    u32& gate = entry->entryPoints[(context_.pc & kPageOffsetMask) >> lane_.alignmentLog2];
    return std::atomic_ref{gate}.load(std::memory_order_acquire);
}

void Trip::begin(Usher& usher, i64 stepsUntilSample) {
    table_ = mappings_.current();
    mappings_.claims().lend(table_);
    cpu_.beginStepsApart();
    cpu_.lend(usher);
    usualMemory_ = std::exchange(context_.memory, static_cast<ir::MemoryPort*>(this));
    context_.helpersAllowed = ir::HelpersAllowed::Local;
    context_.stopRequested = false;
    if (context_.otherTlb != context_.tlb) {
        context_.otherTlb = &mappings_.tlb().emptyTable();
    }
    lane_.alignmentLog2 = finder_.space().alignmentLog2;
    firstStep_ = cpu_.steps();
    firstPc_ = cpu_.pc();
    stepsUntilSample_ = stepsUntilSample;
    stepsBetweenLooks_ =
        mappings_.policy().isOftenRecalled(table_.index) ? kStepsBetweenKeenLooks : kStepsBetweenLooks;
    mayHaveStored_ = false;
    report_ = {};
}

void Trip::run(const std::atomic<bool>& isRecalled) {
    const auto start = std::chrono::steady_clock::now();
    const i64 countdown = context_.stepCountdown();
    while ((jit_ != nullptr ? runGenerated() : runBlock()) && !isRecalled.load(std::memory_order_relaxed)) {
        report_.isLong = countdown - context_.stepCountdown() >= stepsUntilSample_;
        cpu_.settleSteps();
        report_.spins = spinWatch_.look();
        if (report_.isLong || report_.spins) {
            break;
        }
    }
    cpu_.settleSteps();
    duration_ = std::chrono::steady_clock::now() - start;
}

bool Trip::runBlock() {
    const ir::Program* program = context_.budget > 0 ? findBlock() : nullptr;
    return program != nullptr && conclude(ir::interpret(*program, context_), true);
}

bool Trip::runGenerated() {
    const u32 gate = context_.budget > kReserve ? findGate() : 0;
    if (gate == 0) {
        return false;
    }
    const i64 countdown = context_.stepCountdown();
    const i64 most = spinWatch_.stepsUntilLook(stepsBetweenLooks_);
    const ir::Jit::Result result = jit_->jit.run(lane_, context_, gate, kReserve, most);
    const bool hasPaused = countdown - context_.stepCountdown() >= most;
    if (!conclude(result.stop, result.stop == Stop::Trapped || result.mayHaveStored)) {
        return false;
    }
    report_.unlinkedExit = result.unlinked;
    return hasPaused || !result.unlinked;
}

bool Trip::conclude(Stop stop, bool mayHaveStored) {
    report_.unlinkedExit.reset();
    if (stop == Stop::Trapped || stop == Stop::Watched) {
        ++context_.budget;
    }
    report_.hasGivenUp = stop != Stop::Jumped && stop != Stop::Left;
    mayHaveStored_ = report_.hasGivenUp && mayHaveStored;
    return stop == Stop::Jumped && !finder_.isUnderPassingKey();
}

Trip::Report Trip::end() {
    if (const CodePage* page = mayHaveStored_ ? finder_.pageInTlb(context_.pc) : nullptr) {
        report_.tornStores = tornStores_.find(cpu_, *page, mappings_);
    }
    context_.memory = usualMemory_;
    context_.helpersAllowed = ir::HelpersAllowed::All;
    report_.steps = cpu_.steps() - firstStep_;
    report_.lead = cpu_.endStepsApart();
    cpu_.takeBack();
    mappings_.claims().takeBack(table_);
    mappings_.policy().creditTrip(table_.index, report_.spins ? 0 : report_.steps);
    if (report_.steps != 0) {
        cpu_.branches().note(firstPc_, cpu_.pc(), report_.steps);
    }
    ++stats_.trips;
    stats_.stepsApart += report_.steps;
    stats_.nanosecondsApart += duration_.count();
    (jit_ != nullptr ? stats_.generatedSteps : stats_.interpretedSteps) += report_.steps;
    return std::move(report_);
}

}  // namespace glassbox::emu
