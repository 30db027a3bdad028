#include "ir/passes/remove_dead_code.h"

#include <utility>

namespace glassbox::ir {

void RemoveDeadCode::keep(Value value) {
    if (!std::exchange(renaming_[value.index], value)) {
        worklist_.push_back(value);
    }
}

void RemoveDeadCode::keepInputsOf(const Region& region, Value value) {
    const auto keepMap = [&](StateMap map) {
        for (const StateEntry& entry : region.entries(map)) {
            keep(entry.value);
        }
    };
    const Inst& inst = region[value];
    for (const Value operand : inst.operands()) {
        keep(operand);
    }
    if (info(inst.op).has(kMapped)) {
        keepMap(inst.stateMap());
    }
    for (const Edge& edge : region.edgesOf(inst)) {
        keepMap(edge.writes);
    }
    if (inst.op == Op::Param) {
        const BlockId block = blockOf_[value.index];
        for (const auto& predecessor : flow_.predecessors(block)) {
            keep(region.arguments(region.edges[predecessor.edge])[value.index - region.blocks[block].begin]);
        }
    }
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
                Inst& inst = region.insts[next] = region.insts[index];
                for (Value& operand : inst.operands()) {
                    operand = renaming_[operand.index];
                }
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
    blockOf_.resize(region.insts.size());
    const bool keepsFloatFlags = region.layout->floatFlags != kNoSlot;
    for (BlockId block = 0; block < region.blockCount(); ++block) {
        for (u16 index = region.blocks[block].begin; index < region.blocks[block].end; ++index) {
            const Op op = region.insts[index].op;
            blockOf_[index] = block;
            const bool isIdle = op == Op::Nop || (info(op).has(kRaises) && !keepsFloatFlags);
            if (info(op).has(kEffect) && !isIdle && (op != Op::Param || block == 0)) {
                keep(Value{index});
            }
        }
    }
    while (!worklist_.empty()) {
        const Value value = worklist_.back();
        worklist_.pop_back();
        keepInputsOf(region, value);
    }
    compact(region);
}

}  // namespace glassbox::ir
