#pragma once

#include "ir/region.h"

namespace glassbox::ir {

// What follows from a region's edges. One object can serve many regions in turn, keeping its memory.
class ControlFlow {
public:
    struct Predecessor {
        BlockId block;
        u32 edge;
    };

    void analyse(const Region& region);

    // In block order.
    std::span<const Predecessor> predecessors(BlockId block) const {
        return {predecessors_.data() + first_[block], predecessors_.data() + first_[block + 1]};
    }
    bool isMerge(BlockId block) const { return predecessors(block).size() > 1; }
    // An edge comes back to it from itself or a later block.
    bool isLoopHeader(BlockId block) const {
        return isMerge(block) && predecessors(block).back().block >= block;
    }
    // Whether the header's loop holds no other and no call, but on its rare paths.
    bool isLeafLoop(const Region& region, BlockId header) const;
    // Every way to it takes a rare edge.
    bool isRare(BlockId block) const { return rare_[block] != 0; }

private:
    std::vector<u32> first_;
    std::vector<Predecessor> predecessors_;
    std::vector<u8> rare_;
};

}  // namespace glassbox::ir
