// The Simplifier's rules. They copy instructions before making new ones, since that can move the old.

#include "ir/page.h"
#include "ir/passes/simplifier.h"
#include "ir/reference/integer.h"

namespace glassbox::ir {

namespace {

// A predicate as the set of cases in which it holds. Between them these 3-bit pairs give every combination
// of sign, zero, carry and overflow that a subtraction of 8 bits or more can produce.
constexpr u64 truthTable(Predicate predicate) {
    u64 table = 0;
    for (unsigned pair = 0; pair < 64; ++pair) {
        table |= u64{holds(predicate, 3, pair / 8, pair % 8)} << pair;
    }
    return table;
}

constexpr auto kTruthTables = [] {
    std::array<u64, static_cast<unsigned>(Predicate::EvenParity)> tables{};
    for (unsigned predicate = 0; predicate < tables.size(); ++predicate) {
        tables[predicate] = truthTable(static_cast<Predicate>(predicate));
    }
    return tables;
}();

}  // namespace

Value Simplifier::simplify(const Inst& inst) {
    const Value a = inst.args[0];
    const Value b = inst.args[1];
    if (isPlainInteger(inst.op) && inst.type.isWord()) {
        if (const std::optional<u64> number = word(b)) {
            return simplifyWithConstant(inst, *number);
        }
    }
    switch (inst.op) {
        case Op::And:
        case Op::Or:
        case Op::Xor:
        case Op::Not: return simplifyLogic(inst);
        case Op::Sub:
            return a == b         ? constant(inst.type, Bits{})
                   : word(a) == 0 ? make(Op::Neg, inst.type, b)
                                  : Value{};
        case Op::Shl:
        case Op::LShr:
        case Op::AShr:
        case Op::RotR: {  // The count wraps by itself.
            const Inst* mask = inst.type.isWord() ? as(b, Op::And) : nullptr;
            return mask != nullptr && word(mask->args[1]) == inst.type.bits() - 1
                       ? make(inst.op, inst.type, a, mask->args[0])
                       : Value{};
        }
        case Op::Clz:
            return as(a, Op::BitReverse) != nullptr ? make(Op::Ctz, inst.type, at(a).args[0]) : Value{};
        case Op::ICmp: return simplifyComparison(inst);
        case Op::Select: return simplifySelect(inst);
        case Op::Trunc:
        case Op::ZExt:
        case Op::SExt:
        case Op::PtrToInt:
        case Op::IntToPtr:
        case Op::AddrSpaceCast:
        case Op::Bitcast: return simplifyCast(inst);
        case Op::ExtractLane:
        case Op::LowHalf:
        case Op::HighHalf: return simplifyLanes(inst);
        default: return {};
    }
}

// What a value is known to be, given the truth of a condition.
Value Simplifier::assuming(Value condition, bool truth, Value value) const {
    const Inst* select = as(value, Op::Select);
    if (select == nullptr) {
        return value;
    }
    const Inst& first = at(condition);
    const Inst& second = at(select->args[0]);
    const bool areOpposite = (first.op == Op::Not && first.args[0] == select->args[0]) ||
                             (second.op == Op::Not && second.args[0] == condition) ||
                             (first.op == Op::ICmp && second.op == Op::ICmp && first.args == second.args &&
                              first.predicate() == opposite(second.predicate()));
    return areOpposite || condition == select->args[0] ? select->args[truth != areOpposite ? 1 : 2] : value;
}

Value Simplifier::simplifySelect(const Inst& inst) {
    const Value condition = inst.args[0];
    const Value a = assuming(condition, true, inst.args[1]);
    const Value b = assuming(condition, false, inst.args[2]);
    const auto select = [&](Value first, Value second) {
        return add({Op::Select, typeOf(first), 0, 0, {condition, first, second}});
    };
    if (const std::optional<u64> truth = word(condition); truth || a == b) {
        return truth == 0 ? b : a;
    }
    if (inst.type.isWord() && inst.type.isInt() && word(a) && word(b) && *word(a) + *word(b) == 1 &&
        *word(a) <= 1) {
        const Value truth = word(a) == 1 ? condition : make(Op::Not, I1, condition);
        return inst.type == I1 ? truth : make(Op::ZExt, inst.type, truth);
    }
    // The flags of a comparison that has a condition are then still those of one comparison.
    const Inst first = at(a);
    const Inst second = at(b);
    if (first.op == Op::ICmp && second.op == Op::ICmp && first.aux == second.aux &&
        typeOf(first.args[0]) == typeOf(second.args[0])) {
        const Value left = select(first.args[0], second.args[0]);
        return make(Op::ICmp, I1, left, select(first.args[1], second.args[1]), first.aux);
    }
    return a != inst.args[1] || b != inst.args[2] ? select(a, b) : Value{};
}

Value Simplifier::simplifyWithConstant(const Inst& inst, u64 number) {
    const Type type = inst.type;
    const Value a = inst.args[0];
    const Inst inner = at(a);
    const bool isAllOnes = number == lowMask(type.bits());
    switch (inst.op) {
        case Op::Sub: return make(Op::Add, type, a, constant(type, 0 - number));
        case Op::Add:
            if (number == 0) {
                return a;
            }
            if (inner.op == Op::CodeAddress) {
                return codeAddress(inner.literal() + number);
            }
            if (const std::optional<u64> earlier = inner.op == Op::Add ? word(inner.args[1]) : std::nullopt) {
                return make(Op::Add, type, inner.args[0], constant(type, *earlier + number));
            }
            return {};
        case Op::Mul:
            return std::has_single_bit(number)
                       ? make(Op::Shl, type, a, constant(type, std::countr_zero(number)))
                       : Value{};
        case Op::And: return number == 0 ? inst.args[1] : isAllOnes ? a : simplifyMask(inst, number);
        case Op::Or: return number == 0 ? a : isAllOnes ? inst.args[1] : Value{};
        case Op::Xor: return number == 0 ? a : isAllOnes ? make(Op::Not, type, a) : Value{};
        case Op::Shl:
        case Op::LShr:
        case Op::AShr:
        case Op::RotR: return number % type.bits() == 0 ? a : Value{};
        default: return {};
    }
}

// Of a value that has had some bits cleared and new ones ORed in: the latter, if the mask keeps nothing else.
Value Simplifier::partMergedIn(Value value, u64 mask) const {
    const Inst* merge = as(value, Op::Or);
    const Inst* kept = merge != nullptr ? as(merge->args[0], Op::And) : nullptr;
    return kept != nullptr && (word(kept->args[1]).value_or(mask) & mask) == 0 ? merge->args[1] : Value{};
}

Value Simplifier::simplifyMask(const Inst& inst, u64 mask) {
    const Inst inner = at(inst.args[0]);
    if (const Value part = partMergedIn(inst.args[0], mask)) {
        return make(Op::And, inst.type, part, inst.args[1]);
    }
    if (inner.op == Op::CodeAddress && (mask | kPageOffsetMask) == ~u64{0}) {
        return codeAddress(inner.literal() & mask);
    }
    if (inner.op == Op::CodeAddress && mask <= kPageOffsetMask) {
        return constant(inst.type, inner.literal() & mask);
    }
    if (inner.op == Op::ZExt && (lowMask(typeOf(inner.args[0]).bits()) & ~mask) == 0) {
        return inst.args[0];
    }
    const std::optional<u64> number = isPlainInteger(inner.op) ? word(inner.args[1]) : std::nullopt;
    if (number && inner.op == Op::And) {
        return make(Op::And, inst.type, inner.args[0], constant(inst.type, *number & mask));
    }
    // Adding a multiple of 2^n leaves the low n bits alone, so one alignment check serves a whole stack
    // frame.
    if (number && inner.op == Op::Add && (*number & lowMask(std::bit_width(mask))) == 0) {
        return make(Op::And, inst.type, inner.args[0], inst.args[1]);
    }
    return {};
}

// Logic on comparisons of the same operands is one comparison: this fuses a guest's flags with their tests.
Value Simplifier::simplifyLogic(const Inst& inst) {
    const Inst left = at(inst.args[0]);
    const Inst right = inst.op == Op::Not ? left : at(inst.args[1]);
    if (inst.op == Op::Not && left.op == Op::Not) {
        return left.args[0];
    }
    if (inst.op != Op::Not && inst.args[0] == inst.args[1]) {
        return inst.op == Op::Xor ? constant(inst.type, Bits{}) : inst.args[0];
    }
    if (inst.op == Op::Not && left.op == Op::ICmp) {
        return make(Op::ICmp, I1, left.args[0], left.args[1], static_cast<u16>(opposite(left.predicate())));
    }
    if (left.op != Op::ICmp || right.op != Op::ICmp || left.args != right.args ||
        std::max(left.aux, right.aux) >= kTruthTables.size()) {
        return {};
    }
    const u64 table = integerLane(inst.op, 64, kTruthTables[left.aux], kTruthTables[right.aux]);
    const auto* found = std::ranges::find(kTruthTables, table);
    return found == kTruthTables.end()
               ? Value{}
               : make(Op::ICmp, I1, left.args[0], left.args[1], found - kTruthTables.begin());
}

// The operands stay as they are, so that the flags of one guest comparison still share them.
Value Simplifier::simplifyComparison(const Inst& inst) {
    return inst.args[0] == inst.args[1] ? constant(I1, holds(inst.predicate(), 64, 0, 0) ? 1 : 0) : Value{};
}

// The lowest bits of a vector as `type`, if the vector was built from them.
Value Simplifier::lowPart(Type type, Value vector) {
    const Inst whole = at(as(vector, Op::Bitcast) != nullptr ? at(vector).args[0] : vector);
    const Value part = whole.op == Op::Join || whole.op == Op::Splat  ? whole.args[0]
                       : whole.op == Op::InsertLane && whole.aux == 0 ? whole.args[1]
                                                                      : Value{};
    if (!part || typeOf(part).bits() != type.bits()) {
        return {};
    }
    return make(Op::Bitcast, type, part);
}

Value Simplifier::simplifyLanes(const Inst& inst) {
    const Inst vector = at(inst.args[0]);
    if (inst.op == Op::HighHalf) {
        return vector.op == Op::Join ? vector.args[1] : Value{};
    }
    if (inst.op == Op::ExtractLane && vector.op == Op::InsertLane) {
        return vector.aux == inst.aux ? vector.args[1]
                                      : make(Op::ExtractLane, inst.type, vector.args[0], {}, inst.aux);
    }
    return inst.op == Op::LowHalf || inst.aux == 0 ? lowPart(inst.type, inst.args[0]) : Value{};
}

}  // namespace glassbox::ir
