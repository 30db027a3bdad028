#include "ir/passes/simplifier.h"

#include <algorithm>

#include "ir/hash.h"
#include "ir/reference/evaluate.h"

namespace glassbox::ir {

namespace {
constexpr unsigned kTableBits = 10;
// Keeps the pass linear.
constexpr unsigned kMaxBlocksBack = 12;
}  // namespace

void Simplifier::start(Region& output) {
    region_ = &output;
    builder_.emplace(output);
    table_.assign(1U << kTableBits, 0);
    parents_.clear();
}

void Simplifier::beginBlock(std::optional<BlockId> onlyPredecessor) {
    builder_->beginBlock();
    parents_.push_back(onlyPredecessor);
}

bool Simplifier::isVisible(u16 index) const {
    std::optional<BlockId> block = parents_.size() - 1;
    for (unsigned steps = 0; block && steps < kMaxBlocksBack; ++steps, block = parents_[*block]) {
        if (index >= region_->blocks[*block].begin) {
            return index < region_->blocks[*block].end;
        }
    }
    return false;
}

u16& Simplifier::slotFor(const Inst& inst) {
    const auto halves = std::bit_cast<std::array<u64, 2>>(inst);
    return table_[hashedIndex(mixedWith(halves[0], halves[1]), kTableBits)];
}

Value Simplifier::intern(const Inst& inst) {
    u16& slot = slotFor(inst);
    if (!(region_->insts[slot] == inst && isVisible(slot))) {
        slot = builder_->append(inst).index;
    }
    return Value{slot};
}

void Simplifier::addTrap(const Inst& trap) {
    const Value condition = trap.args[0];
    u16& slot = slotFor({Op::TrapIf, Void, 0, 0, {condition}});
    const Inst& earlier = region_->insts[slot];
    if (word(condition) != 0 &&
        !(earlier.op == Op::TrapIf && earlier.args[0] == condition && isVisible(slot))) {
        slot = builder_->append(trap).index;
    }
}

Value Simplifier::constant(Type type, u64 bits) {
    Inst inst{Op::Const, type};
    inst.setLiteral(bits & lowMask(type.bits()));
    return intern(inst);
}

Value Simplifier::constant(Type type, const Bits& bits) {
    if (type.bits() <= 64) {
        return constant(type, bits.low());
    }
    region_->wideConstants.push_back(bits);
    return intern({Op::Const, type, 0, static_cast<u32>(region_->wideConstants.size() - 1)});
}

Value Simplifier::codeAddress(u64 offset) {
    Inst inst{Op::CodeAddress, I64};
    inst.setLiteral(offset);
    return intern(inst);
}

Value Simplifier::foldConstants(const Inst& inst) {
    Operands operands;
    std::ranges::transform(inst.operands(), operands.begin(),
                           [&](Value operand) { return region_->constant(at(operand)); });
    u32 raised = 0;
    const Bits result = evaluate(operationOf(*region_, inst), operands, raised);
    const bool losesFlags = raised != 0 && region_->layout->floatFlags != kNoSlot;
    return losesFlags ? Value{} : constant(inst.type, result);
}

Value Simplifier::add(Inst inst) {
    const OpInfo& row = info(inst.op);
    if (row.attribute == Attribute::Literal) {
        return intern(inst);
    }
    // Constants, complements and shifts go on the right, where the rules and the JIT look for them.
    const auto rank = [&](Value value) {
        const Op op = at(value).op;
        return op == Op::Const ? 2 : (op == Op::Not || op == Op::Shl ? 1 : 0);
    };
    if (row.has(kCommutes) && rank(inst.args[0]) > rank(inst.args[1])) {
        std::swap(inst.args[0], inst.args[1]);
    }
    const auto isConstant = [&](Value operand) { return at(operand).op == Op::Const; };
    if (isConstant(inst.args[0]) && std::ranges::all_of(inst.operands(), isConstant)) {
        if (const Value folded = foldConstants(inst)) {
            return folded;
        }
    }
    if (!row.isPure()) {
        return builder_->append(withoutWidening(inst));
    }
    const Value simpler = simplify(inst);
    return simpler ? simpler : intern(inst);
}

}  // namespace glassbox::ir
