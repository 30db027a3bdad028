#include "ir/jit/liveness.h"

#include <algorithm>
#include <utility>

namespace glassbox::ir::jit {

void Liveness::addUse(Value value, bool isHot) {
    value = plan_->root(value);
    if (!plan_->isDeferred(value)) {
        return addRoot(value, isHot);
    }
    for (const Value operand : (*region_)[value].operands()) {
        if ((*region_)[operand].op != Op::Const) {
            addUse(operand, isHot);
        }
    }
}

// Neighbours often share a map, so what it comes to is remembered. It must be the op's first use.
void Liveness::addStateMap(StateMap map) {
    if (std::exchange(latestMap_, map) == map) {
        for (const Value root : rootsOfMap_) {
            addRoot(root, false);
        }
        return;
    }
    for (const StateEntry& entry : region_->entries(map)) {
        addUse(entry.value, false);
    }
    rootsOfMap_.clear();
    for (const Use& use : std::span{uses_}.subspan(firstUseOfInst_)) {
        rootsOfMap_.push_back(use.value);
    }
}

void Liveness::addRoot(Value value, bool isHot) {
    Facts& facts = facts_[value.index];
    if (facts.isUsed && facts.latestEntry >= firstUseOfInst_) {
        uses_[facts.latestEntry].isHot |= isHot;
        return;
    }
    facts.isUsed = true;
    facts.latestEntry = uses_.size();
    uses_.push_back({value, kNever, isHot});
}

void Liveness::addUsesOf(Value position) {
    const Inst& inst = (*region_)[position];
    const OpInfo& row = info(inst.op);
    if (row.has(kMapped)) {
        addStateMap(inst.stateMap());
    }
    std::span<const Value> operands = inst.op == Op::TrapIf ? inst.operands().first(1) : inst.operands();
    if (row.attribute == Attribute::Access) {
        operands = operands.subspan(1);
        addUse(plan_->addressOf(inst).base, true);
        if (const AccessGroup* group = plan_->groupOf(position)) {
            if (group->first == position) {
                facts_[group->hostOffset.index].block = block_;
            } else {
                addUse(group->hostOffset, true);
            }
        }
    }
    if (row.has(kEnds)) {
        plan_->groups().forEachHoistedTo(position, [&](const AccessGroup& group) {
            addUse(group.base, true);
            facts_[group.hostOffset.index].block = block_;
        });
    }
    for (const Value operand : operands) {
        addUse(operand, true);
    }
    for (const Edge& edge : region_->edgesOf(inst)) {
        for (const StateEntry& entry : region_->entries(edge.writes)) {
            addUse(entry.value, false);
        }
        u16 parameter = region_->blocks[edge.target].begin;
        for (const Value argument : region_->arguments(edge)) {
            addUse(argument, true);
            facts_[plan_->root(argument).index].parameter = Value{parameter++};
        }
    }
}

// Walks back from the current block to the definition.
void Liveness::makeLiveIn(Value value, const ControlFlow& flow) {
    for (worklist_.assign(1, block_); !worklist_.empty();) {
        const BlockId block = worklist_.back();
        worklist_.pop_back();
        if (block != facts_[value.index].block && !isLiveIn(block, value)) {
            liveIn_[block * wordsPerBlock_ + value.index / 64] |= u64{1} << value.index % 64;
            for (const ControlFlow::Predecessor& predecessor : flow.predecessors(block)) {
                worklist_.push_back(predecessor.block);
            }
        }
    }
}

void Liveness::findLastUses() {
    for (auto block = region_->blocks.rbegin(); block != region_->blocks.rend(); ++block) {
        const auto edges = region_->edgesOf(region_->insts[block->end - 1]);
        for (unsigned position = block->end; position-- > block->begin;) {
            for (u32 index = firstUse_[position]; index < firstUse_[position + 1]; ++index) {
                Use& use = uses_[index];
                Facts& facts = facts_[use.value.index];
                use.nextHotUse = facts.nextHotUse;
                use.isLast = (facts.laterUse == 0 || facts.laterUse >= block->end) &&
                             std::ranges::none_of(
                                 edges, [&](const Edge& edge) { return isLiveIn(edge.target, use.value); });
                facts.laterUse = position;
                facts.nextHotUse = use.isHot ? position : facts.nextHotUse;
            }
        }
    }
}

void Liveness::analyse(const Region& region, const ControlFlow& flow, const ValuePlan& plan) {
    region_ = &region;
    plan_ = &plan;
    facts_.assign(plan.valueCount(), {});
    uses_.clear();
    latestMap_ = {};
    rootsOfMap_.clear();
    firstUse_.assign(region.insts.size() + 1, 0);
    wordsPerBlock_ = plan.valueCount() / 64 + 1;
    liveIn_.assign(wordsPerBlock_ * region.blocks.size(), 0);

    for (block_ = 0; block_ < region.blocks.size(); ++block_) {
        const u32 firstOfBlock = uses_.size();
        for (u16 position = region.blocks[block_].begin; position < region.blocks[block_].end; ++position) {
            facts_[position].block = block_;
            firstUseOfInst_ = uses_.size();
            if (plan.isEmitted(Value{position})) {
                addUsesOf(Value{position});
            }
            firstUse_[position + 1] = uses_.size();
        }
        for (u32 index = firstOfBlock; index < uses_.size(); ++index) {
            Use& use = uses_[index];
            use.isHot &= !flow.isRare(block_) || facts_[use.value.index].block == block_;
            if (facts_[use.value.index].block != block_) {
                makeLiveIn(use.value, flow);
            }
        }
    }
    findLastUses();
}

}  // namespace glassbox::ir::jit
