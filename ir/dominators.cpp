#include "ir/dominators.h"

#include <utility>

namespace glassbox::ir {

namespace {

constexpr int kAboveRoots = -1;
constexpr int kUnknown = -2;

// Cooper, Harvey and Kennedy's iteration. A block's immediate dominator always comes before it.
std::vector<int> findParents(const Region& region, const ControlFlow& flow) {
    std::vector<int> parents(region.blocks.size(), kUnknown);
    for (bool changed = true; std::exchange(changed, false);) {
        for (BlockId block = 0; block < region.blockCount(); ++block) {
            const auto predecessors = flow.predecessors(block);
            const bool isRoot = block == 0 || region.terminator(predecessors.front().block).op == Op::Call;
            int common = isRoot ? kAboveRoots : predecessors.front().block;
            for (const auto& predecessor : predecessors) {
                for (int other = predecessor.block;
                     parents[predecessor.block] != kUnknown && other != common;) {
                    int& later = other > common ? other : common;
                    later = parents[later];
                }
            }
            changed |= std::exchange(parents[block], common) != common;
        }
    }
    return parents;
}

}  // namespace

Dominators::Dominators(const Region& region, const ControlFlow& flow)
    : order_(region.blocks.size()), subtreeSize_(region.blocks.size(), 1) {
    const std::vector<int> parents = findParents(region, flow);
    for (std::size_t block = parents.size(); block-- > 0;) {
        if (parents[block] != kAboveRoots) {
            subtreeSize_[parents[block]] += subtreeSize_[block];
        }
    }
    std::vector<unsigned> nextChild(parents.size());
    unsigned nextRoot = 0;
    for (std::size_t block = 0; block < parents.size(); ++block) {
        unsigned& next = parents[block] == kAboveRoots ? nextRoot : nextChild[parents[block]];
        order_[block] = std::exchange(next, next + subtreeSize_[block]);
        nextChild[block] = order_[block] + 1;
    }
}

}  // namespace glassbox::ir
