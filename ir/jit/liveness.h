#pragma once

#include "ir/jit/value_plan.h"

namespace glassbox::ir::jit {

// Where each value that takes a register is needed. Aliases count as their roots, and a deferred value as
// its operands.
class Liveness {
public:
    static constexpr u16 kNever = 0xffff;

    struct Use {
        Value value;
        u16 nextHotUse = kNever;  // The position of the next instruction that wants it in a register.
        bool isHot = false;
        bool isLast = false;
    };

    void analyse(const Region& region, const ControlFlow& flow, const ValuePlan& plan);

    // Each value at most once.
    std::span<const Use> usesAt(Value inst) const {
        return {uses_.data() + firstUse_[inst.index], uses_.data() + firstUse_[inst.index + 1]};
    }
    bool isUsed(Value value) const { return facts_[value.index].isUsed; }
    u16 firstHotUse(Value value) const { return facts_[value.index].nextHotUse; }
    // The block parameter that the value is passed to, if any.
    Value parameterFor(Value value) const { return facts_[value.index].parameter; }
    bool isLiveIn(BlockId block, Value value) const {
        return bitSet(liveIn_[block * wordsPerBlock_ + value.index / 64], value.index % 64);
    }

private:
    struct Facts {
        BlockId block = 0;
        Value parameter;
        u16 nextHotUse = kNever;
        u16 laterUse = 0;           // The nearest use after the position being looked at, or 0.
        u32 latestEntry = ~u32{0};  // In uses_.
        bool isUsed = false;
    };

    void addUse(Value value, bool isHot);
    void addStateMap(StateMap map);
    void addRoot(Value value, bool isHot);
    void addUsesOf(Value position);
    void makeLiveIn(Value value, const ControlFlow& flow);
    void findLastUses();

    const Region* region_ = nullptr;
    const ValuePlan* plan_ = nullptr;
    BlockId block_ = 0;
    u32 firstUseOfInst_ = 0;
    std::vector<Facts> facts_;
    std::vector<Use> uses_;
    std::vector<u32> firstUse_;
    StateMap latestMap_;
    std::vector<Value> rootsOfMap_;
    std::size_t wordsPerBlock_ = 0;
    std::vector<u64> liveIn_;
    std::vector<BlockId> worklist_;
};

}  // namespace glassbox::ir::jit
