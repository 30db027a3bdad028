// RegionFormer: the blocks of the region's own page.
#include "emu/code/region_former.h"

#include "emu/code/compile_job.h"
#include "ir/page.h"

namespace glassbox::emu {

void RegionFormer::start(const CodePage& page, BasicBlock& entry) {
    page_ = &page;
    plan_ = {};
    nodes_.assign(1, {&entry, {entry.range.begin}});
    size_ = {1, entry.instructions, entry.ops};
}

bool RegionFormer::add(const Node& node, const RegionSize& limit) {
    const RegionSize size{size_.blocks + 1, size_.instructions + node.block->instructions,
                          size_.ops + node.block->ops};
    if (node.block->isBreakpoint || size.blocks > limit.blocks || size.instructions > limit.instructions ||
        size.ops > limit.ops) {
        return false;
    }
    size_ = size;
    nodes_.push_back(node);
    return true;
}

unsigned RegionFormer::nodeAt(std::optional<Place> place) const {
    const auto found = place ? std::ranges::find(nodes_, *place, &Node::place) : nodes_.end();
    return found == nodes_.end() ? kNone : found - nodes_.begin();
}

RegionFormer::Way RegionFormer::returnOf(const Node& node) const {
    const RegionPlan::Call& call = plan_.calls[node.place.call - 1];
    return {Place{call.returnOffset, call.outer}, node.block->timesJumped};
}

RegionFormer::Way RegionFormer::jumpOf(const Node& node) const {
    const BasicBlock& block = *node.block;
    if (block.mayReturn && node.place.call != 0) {
        return returnOf(node);
    }
    if (!block.target || (block.ending == FlowKind::Call && node.callee == 0)) {
        return {};
    }
    return {Place{node.pageDistance() + *block.target, node.callee != 0 ? node.callee : node.place.call},
            block.timesJumped};
}

// A jump that leaves a function that has been taken in is most likely a call in its place.
RegionFormer::Way RegionFormer::nextOf(const Node& node) const {
    const BasicBlock& block = *node.block;
    if (node.place.call != 0 && (block.ending == FlowKind::Return ||
                                 (block.ending == FlowKind::Jump && nodeAt(jumpOf(node).place) == kNone))) {
        return returnOf(node);
    }
    if (!block.goesOn() || node.callee != 0) {
        return {};
    }
    return {Place{node.pageDistance() + block.nextOffset, node.place.call},
            block.ending == FlowKind::Call ? block.timesJumped : block.timesWentOn};
}

template <typename Source>
void RegionFormer::discover(const RegionSize& limit, Source source) {
    for (std::size_t index = 0; index < nodes_.size() && nodes_.size() < limit.blocks;
         ++index) {  // It grows meanwhile.
        for (const auto& [place, times] : {jumpOf(nodes_[index]), nextOf(nodes_[index])}) {
            if (place && static_cast<u32>(place->offset) < ir::kPageSize && nodeAt(place) == kNone) {
                if (BasicBlock* block = source(place->offset, times)) {
                    add({block, *place}, limit);
                }
            }
        }
    }
}

// Going on to code that is compiled already costs one linked jump, and copying it would cost more.
RegionPlan RegionFormer::plan(const CodePage& page, BasicBlock& entry, const BlockSource& source) {
    start(page, entry);
    discover(rulesOf(Tier::Warm).limit, [&](u16 offset, u32 times) -> BasicBlock* {
        BasicBlock* block = times != 0 || !profiled_ ? source(offset) : nullptr;
        const bool hasOwnCode =
            block != nullptr &&
            (block->isCompiled || (block->job != nullptr && block->job->plan.entry() == offset));
        return hasOwnCode ? nullptr : block;
    });
    return arrange();
}

// Generated code counts no edges, but where it has often left by one, the block there has been compiled.
RegionPlan RegionFormer::planAgain(const CodePage& page, BasicBlock& entry, Tier tier,
                                   const PageSource& pages) {
    start(page, entry);
    // What a hot region has beyond that is kept for the likeliest blocks.
    discover(rulesOf(Tier::Merged).limit, [&](u16 offset, u32 times) {
        return times != 0 || page.entryAt(offset) != 0 ? page.blockAt(offset) : nullptr;
    });
    if (rulesOf(tier).reachesOut) {
        reachOut(pages);
    }
    return arrange();
}

}  // namespace glassbox::emu
