#include "ir/passes/remove_dead_code.h"

#include <utility>

namespace glassbox::ir {

void RemoveDeadCode::keepInputsOf(const Region& region, const Inst& inst) {
    const OpInfo& row = info(inst.op);
    for (unsigned index = 0; index < kMaxOperands; ++index) {
        keep(index < row.operandCount ? inst.args[index] : Value{});
    }
    const auto keepMap = [&](StateMap map) {
        for (const StateEntry& entry : region.entries(map)) {
            keep(entry.value);
        }
    };
    if (row.has(kMapped) && std::exchange(keptMap_, inst.stateMap()) != inst.stateMap()) {
        keepMap(inst.stateMap());
    }
    if (row.has(kEnds)) {
        for (const Edge& edge : region.edgesOf(inst)) {
            keepMap(edge.writes);
        }
    }
}

// Returns whether one of them is new, and lies where the sweep has been already.
bool RemoveDeadCode::keepArguments(const Region& region, BlockId block, Value parameter) {
    bool isMissed = false;
    for (const auto& predecessor : flow_.predecessors(block)) {
        const Value argument =
            region.arguments(region.edges[predecessor.edge])[parameter.index - region.blocks[block].begin];
        isMissed |= !renaming_[argument.index] && argument.index > parameter.index;
        keep(argument);
    }
    return isMissed;
}

// Goes backwards, so users come before what they use, except round a loop. Returns whether that is all.
bool RemoveDeadCode::sweep(const Region& region) {
    const bool keepsFloatFlags = region.layout->floatFlags != kNoSlot;
    bool isComplete = true;
    for (BlockId block = region.blockCount(); block-- > 0;) {
        for (Value value{region.blocks[block].end}; value.index-- > region.blocks[block].begin;) {
            const Inst& inst = region[value];
            if (inst.op == Op::Param && block != 0) {
                isComplete &= !(renaming_[value.index] && keepArguments(region, block, value));
                continue;
            }
            const bool isIdle = inst.op == Op::Nop || (info(inst.op).has(kRaises) && !keepsFloatFlags);
            if (renaming_[value.index] || (info(inst.op).has(kEffect) && !isIdle)) {
                keep(value);
                keepInputsOf(region, inst);
            }
        }
    }
    return isComplete;
}

void RemoveDeadCode::compact(Region& region) {
    for (Edge& edge : region.edges) {
        Value* const arguments = region.edgeArguments.data() + edge.firstArgument;
        const unsigned count = std::exchange(edge.argumentCount, 0);
        for (unsigned index = 0; index < count; ++index) {
            if (renaming_[region.blocks[edge.target].begin + index]) {
                arguments[edge.argumentCount++] = arguments[index];
            }
        }
    }
    u16 next = 1;
    for (Block& block : region.blocks) {
        for (unsigned index = std::exchange(block.begin, next); index < block.end; ++index) {
            if (renaming_[index]) {
                region.insts[next] = region.insts[index].renamed(renaming_);
                renaming_[index] = Value{next++};
            }
        }
        block.end = next;
    }
    region.insts.resize(next);
    region.renameEdgeAndMapValues(renaming_);
}

void RemoveDeadCode::run(Region& region) {
    flow_.analyse(region);
    renaming_.assign(region.insts.size(), {});
    keptMap_ = {};
    while (!sweep(region)) {
    }
    compact(region);
}

}  // namespace glassbox::ir
