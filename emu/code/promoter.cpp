#include "emu/code/promoter.h"

#include <utility>

namespace glassbox::emu {

void Promoter::promote(const Cpu& cpu, CodePage& page, BasicBlock& entry,
                       const RegionFormer::BlockSource& blocks, const RegionFormer::PageSource& pages) {
    const ir::Meter::Span span{stats_.meter, ir::Activity::Compiling};
    entry.heat = 0;
    if (entry.job != nullptr) {
        queue_.remind(*entry.job);
    } else if (queue_.hasRoom()) {  // Otherwise the block must warm up again.
        const Tier tier = options_.firstTier;
        queue_.submit(cpu, page,
                      rulesOf(tier).mergesRegions ? former_.planAgain(page, entry, tier, pages)
                                                  : former_.plan(page, entry, blocks),
                      tier);
    }
}

Promoter::Sampled Promoter::noteSample(const Cpu& cpu, CodePage& page, u16 offset, unsigned weight,
                                       const RegionFormer::PageSource& pages) {
    CompiledRegion* region = page.regionAround(offset);
    if (region == nullptr) {
        return {};
    }
    // A pause is costly, so code that is as good as it will get pauses as seldom as it can.
    if (region->isSuperseded || isLastTier(region->tier)) {
        return {.nextWeight = ir::Jit::kMostStepsWithLinks / kStepsPerSample};
    }
    const TierRules& rules = rulesOf(region->tier);
    region->samples += weight;
    const int samplesLeft = rules.samplesUntilNext - region->samples;
    if (samplesLeft <= 0) {
        formAgain(cpu, page, *region, pages);
    } else if (samplesLeft <= rules.samplesWithProfile && !options_.compilesAtOnce()) {
        return {.stepsToProfile = weight * kStepsOfAProfile};
    }
    return {};
}

void Promoter::formAgain(const Cpu& cpu, CodePage& page, CompiledRegion& region,
                         const RegionFormer::PageSource& pages) {
    const ir::Meter::Span span{stats_.meter, ir::Activity::Compiling};
    BasicBlock* entry = pages(0)->blockAt(region.plan.entry());
    if (entry == nullptr || entry->job != nullptr) {
        region.samples = 0;
        return;
    }
    const Tier tier = tierAfter(region.tier);
    RegionPlan plan = former_.planAgain(page, *entry, tier, pages);
    // With nothing to merge, the code that it has serves for this tier too.
    region.tier = tier;
    if (isLastTier(tier) || plan.runs.size() > region.plan.runs.size()) {
        region.isSuperseded = true;
        ++stats_.regionsReformed;
        queue_.submit(cpu, page, std::move(plan), tier);
    }
}

}  // namespace glassbox::emu
