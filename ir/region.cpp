#include "ir/region.h"

#include <algorithm>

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
    defersState = wrapsAddresses = false;
}

u16 Region::indexOf(const Helper& helper) {
    const auto index = std::ranges::find(helpers, &helper) - helpers.begin();
    if (index == std::ssize(helpers)) {
        helpers.push_back(&helper);
    }
    return index;
}

void Region::renameEdgeAndMapValues(std::span<const Value> renaming) {
    for (Value& argument : edgeArguments) {
        argument = renaming[argument.index];
    }
    for (StateEntry& entry : stateEntries) {
        entry.value = renaming[entry.value.index];
    }
}

bool Region::countsSteps() const { return std::ranges::any_of(insts, &Inst::isMark); }

unsigned Region::parameterCount(BlockId block) const {
    unsigned end = blocks[block].begin;
    while (end < blocks[block].end && insts[end].op == Op::Param) {
        ++end;
    }
    return end - blocks[block].begin;
}

std::span<const Inst> Region::resultsOf(Value returning) const {
    unsigned begin = returning.index;
    while (insts[begin - 1].op == Op::Result) {
        --begin;
    }
    return {&insts[begin], &insts[returning.index]};
}

}  // namespace glassbox::ir
