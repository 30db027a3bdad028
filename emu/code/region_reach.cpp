// RegionFormer: the blocks of other pages, and of the functions that the region calls.
#include <utility>

#include "emu/code/region_former.h"
#include "ir/page.h"

namespace glassbox::emu {

namespace {

constexpr RegionSize kLimit = rulesOf(Tier::Hot).limit;
constexpr std::size_t kMaxFarPages = 15;
constexpr i32 kFarthestPage = 1 << 29;

// Beside more than this, a call costs little.
constexpr std::size_t kMaxCalleeBlocks = 16;
constexpr unsigned kMaxCalleeInstructions = 96;
constexpr unsigned kMaxCallDepth = 3;

}  // namespace

// Returns false if the place has a block that the region has no room for.
bool RegionFormer::follow(const Way& way, const PageSource& pages, const RegionSize& limit) {
    if (!way.place || nodeAt(way.place) != kNone || std::abs(way.place->offset) > kFarthestPage) {
        return true;
    }
    const u16 offset = way.place->offset & ir::kPageOffsetMask;
    const i32 distance = way.place->offset - offset;
    CodePage* page = pages(distance);
    BasicBlock* block = page != nullptr ? page->blockAt(offset) : nullptr;
    if (block == nullptr) {
        return true;
    }
    std::vector<RegionPlan::FarPage>& far = plan_.farPages;
    const std::size_t index = std::ranges::find(far, distance, &RegionPlan::FarPage::distance) - far.begin();
    const u8 number = distance == 0 ? 0 : index + 1;
    if (number > kMaxFarPages || !add({block, *way.place, number}, limit)) {
        return false;
    }
    if (number > far.size()) {
        far.push_back({page, distance});
    }
    return true;
}

// All of the function that has run, or none of it.
void RegionFormer::takeInCallee(unsigned caller, const PageSource& pages) {
    const Node node = nodes_[caller];
    unsigned depth = 0;
    for (u8 call = node.place.call; call != 0; call = plan_.calls[call - 1].outer) {
        ++depth;
    }
    if (depth == kMaxCallDepth || nodeAt(nextOf(node).place) == kNone) {
        return;
    }
    const RegionSize before = size_;
    const std::size_t pagesBefore = plan_.farPages.size();
    const RegionSize limit{std::min(before.blocks + kMaxCalleeBlocks, kLimit.blocks),
                           std::min(before.instructions + kMaxCalleeInstructions, kLimit.instructions),
                           kLimit.ops};
    plan_.calls.push_back({node.pageDistance() + node.block->nextOffset, node.place.call});
    nodes_[caller].callee = plan_.calls.size();

    bool fits = follow(jumpOf(nodes_[caller]), pages, limit) && nodes_.size() > before.blocks;
    for (std::size_t index = before.blocks; fits && index < nodes_.size(); ++index) {  // It grows meanwhile.
        for (const Way& way : {jumpOf(nodes_[index]), nextOf(nodes_[index])}) {
            fits = fits && (way.times == 0 || follow(way, pages, limit));
        }
    }
    if (!fits) {
        nodes_[caller].callee = 0;
        nodes_.resize(before.blocks);
        plan_.calls.pop_back();
        plan_.farPages.resize(pagesBefore);
        size_ = before;
    }
}

// The blocks that are likeliest to run get the room first. A block is as likely as the best way to it.
void RegionFormer::reachOut(const PageSource& pages) {
    constexpr float kLeastLikelihood = 0.03F;
    std::vector<std::pair<float, unsigned>> frontier{{1, 0}};
    std::array<bool, kLimit.blocks> isDone{};
    while (!frontier.empty()) {
        std::ranges::pop_heap(frontier);
        const auto [likelihood, index] = frontier.back();
        frontier.pop_back();
        if (std::exchange(isDone.at(index), true)) {
            continue;
        }
        const BasicBlock& block = *nodes_[index].block;
        if (block.ending == FlowKind::Call && block.target) {
            follow(nextOf(nodes_[index]), pages, kLimit);
            takeInCallee(index, pages);
        }
        // The way out of a loop is seldom taken, but it is taken in the end.
        const bool loops = block.target && static_cast<u32>(*block.target) <= block.lastInstruction;
        const auto runs = static_cast<float>(std::max(block.timesJumped + block.timesWentOn, 1U));
        for (const Way& way : {jumpOf(nodes_[index]), nextOf(nodes_[index])}) {
            const float share = loops && way.times != 0 ? 1 : static_cast<float>(way.times) / runs;
            if (likelihood * share >= kLeastLikelihood) {
                follow(way, pages, kLimit);
                if (const unsigned next = nodeAt(way.place); next != kNone) {
                    frontier.emplace_back(likelihood * share, next);
                    std::ranges::push_heap(frontier);
                }
            }
        }
    }
}

}  // namespace glassbox::emu
