// Integer ops on i128, and those whose operands and result differ in width by a factor of two.
#include "ir/reference/families.h"
#include "ir/reference/integer.h"
#include "ir/reference/lanes.h"

namespace glassbox::ir {
namespace {

u128 doubleWidthLane(const Operation& operation, const Operands& operands, unsigned lane) {
    const Op op = operation.op;
    const bool isSigned = op == Op::SMulWide || op == Op::SDivMod || op == Op::SNarrow || op == Op::SUNarrow;
    const auto in = [&](unsigned index) {
        const Type type = operation.operandTypes[index];
        return isSigned ? static_cast<u128>(signedLaneOf(operands[index], type, lane))
                        : laneOf(operands[index], type, lane);
    };
    const unsigned half = operation.operandTypes[0].laneBits() / 2;
    const i128 most = lowMask(half);
    switch (op) {
        case Op::UMulWide:
        case Op::SMulWide: return in(0) * in(1);
        case Op::UDivMod:
        case Op::SDivMod:
            return wideInteger(isSigned ? Op::SRem : Op::URem, in(0), in(1)) << half |
                   (wideInteger(isSigned ? Op::SDiv : Op::UDiv, in(0), in(1)) & most);
        case Op::UNarrow: return std::min<u128>(in(0), most);
        case Op::SNarrow: return std::clamp(static_cast<i128>(in(0)), -(most / 2) - 1, most / 2);
        case Op::SUNarrow: return std::clamp(static_cast<i128>(in(0)), i128{0}, most);
        default: __builtin_unreachable();
    }
}

}  // namespace

u128 wideInteger(Op op, u128 a, u128 b) { return plain_integer::compute<u128, i128>(op, 128, a, b); }

// Parity and the half borrow look at the low bits. To the other predicates, the low 65 bits matter only in
// how they compare, so one bit can stand for them.
bool holdsWide(Predicate predicate, u128 a, u128 b) {
    using plain_integer::high, plain_integer::low;
    if (predicate >= Predicate::EvenParity) {
        return holds(predicate, 64, low(a), low(b));
    }
    const auto shortened = [](u128 own, u128 other) {
        return (high(own) & ~u64{1}) | u64{own << 63 > other << 63};
    };
    return holds(predicate, 64, shortened(a, b), shortened(b, a));
}

Bits evaluateDoubleWidth(const Operation& operation, const Operands& operands) {
    return fromLanes(operation.type,
                     [&](unsigned lane) { return doubleWidthLane(operation, operands, lane); });
}

}  // namespace glassbox::ir
