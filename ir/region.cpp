#include "ir/region.h"

namespace glassbox::ir {

void Region::reset(const StateLayout& stateLayout) {
    layout = &stateLayout;
    insts.assign(1, Inst{});
    blocks.clear();
    edges.clear();
    edgeArguments.clear();
    stateEntries.clear();
    wideConstants.clear();
    helpers.clear();
    defersState = false;
}

unsigned Region::parameterCount(BlockId block) const {
    unsigned end = blocks[block].begin;
    while (end < blocks[block].end && insts[end].op == Op::Param) {
        ++end;
    }
    return end - blocks[block].begin;
}

}  // namespace glassbox::ir
