#pragma once

#include "ir/builder.h"

namespace glassbox::ir {

// Appends pure instructions to a region in their simplest form: constants are folded, identities applied,
// and an instruction that has been computed already is not repeated.
class Simplifier {
public:
    void start(Region& output);
    Builder& builder() { return *builder_; }

    // Begins a block. It may reuse the values of its only predecessor, and those that one could.
    void beginBlock(std::optional<BlockId> onlyPredecessor);
    // The operands are values of the output.
    Value add(Inst inst);
    // Appends a TrapIf unless its condition is false, or has been checked on the way here.
    void addTrap(const Inst& trap);
    // An address with the same low half.
    Value wrappingAddress(Value address);
    std::optional<u64> word(Value value) const { return builder_->wordConstant(value); }

private:
    const Inst& at(Value value) const { return (*region_)[value]; }
    Type typeOf(Value value) const { return at(value).type; }
    const Inst* as(Value value, Op op) const { return at(value).op == op ? &at(value) : nullptr; }
    Value make(Op op, Type type, Value a, Value b = {}, u16 aux = 0) {
        return add({op, type, aux, 0, {a, b}});
    }
    Value constant(Type type, u64 bits);
    Value constant(Type type, const Bits& bits);
    Value codeAddress(u64 offset);
    Value intern(const Inst& inst);
    u16& slotFor(const Inst& inst);
    bool isVisible(u16 index) const;

    // Each returns no value if it has nothing to offer.
    Value foldConstants(const Inst& inst);
    Value simplify(const Inst& inst);
    Value simplifySelect(const Inst& inst);
    Value assuming(Value condition, bool truth, Value value) const;
    Value simplifyWithConstant(const Inst& inst, u64 number);
    Value simplifyMask(const Inst& inst, u64 mask);
    Value partMergedIn(Value value, u64 mask) const;
    Value simplifyLogic(const Inst& inst);
    Value simplifyCast(const Inst& inst);
    Value simplifyResize(const Inst& inst);
    Value simplifyComparison(const Inst& inst);
    Value simplifyLanes(const Inst& inst);
    Value lowPart(Type type, Value vector);
    Inst withoutWidening(Inst inst) const;

    Region* region_ = nullptr;
    std::optional<Builder> builder_;
    std::vector<u16> table_;  // A cache of recent instructions, by hash.
    std::vector<std::optional<BlockId>> parents_;
};

}  // namespace glassbox::ir
