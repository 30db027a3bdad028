#pragma once

#include "ir/control_flow.h"

namespace glassbox::ir {

// Every block but the entry must have a predecessor among the earlier ones. An engine may enter at a call's
// resume block, so nothing dominates that.
class Dominators {
public:
    Dominators() = default;
    Dominators(const Region& region, const ControlFlow& flow);

    // Whether every way to `block` passes through `ancestor`.
    bool dominates(BlockId ancestor, BlockId block) const {
        return order_[block] - order_[ancestor] < subtreeSize_[ancestor];
    }

private:
    // The dominator tree in preorder, in which each subtree is a run.
    std::vector<unsigned> order_;
    std::vector<unsigned> subtreeSize_;
};

}  // namespace glassbox::ir
