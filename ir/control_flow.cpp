#include "ir/control_flow.h"

namespace glassbox::ir {

void ControlFlow::analyse(const Region& region) {
    const std::size_t count = region.blocks.size();
    first_.assign(count + 2, 0);
    for (std::size_t block = 0; block < count; ++block) {
        for (const Edge& edge : region.edgesOf(region.terminator(block))) {
            ++first_[edge.target + 2];
        }
    }
    for (std::size_t index = 2; index < first_.size(); ++index) {
        first_[index] += first_[index - 1];
    }
    predecessors_.resize(first_.back());
    rare_.assign(count, 1);
    rare_[0] = 0;
    for (std::size_t block = 0; block < count; ++block) {
        for (const Edge& edge : region.edgesOf(region.terminator(block))) {
            predecessors_[first_[edge.target + 1]++] = {static_cast<BlockId>(block),
                                                        static_cast<u32>(&edge - region.edges.data())};
            if (rare_[block] == 0 && !edge.rare && edge.target > block) {
                rare_[edge.target] = 0;
            }
        }
    }
}

bool ControlFlow::isLeafLoop(const Region& region, BlockId header) const {
    for (BlockId block = header; block <= predecessors(header).back().block; ++block) {
        const bool nests =
            (block != header && isLoopHeader(block)) || region.terminator(block).op == Op::Call;
        if (nests && (!isRare(block) || isRare(header))) {
            return false;
        }
    }
    return true;
}

}  // namespace glassbox::ir
