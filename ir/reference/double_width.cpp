// Integer ops on i128, and those whose operands and result differ in width by a factor of two.
#include "ir/reference/families.h"
#include "ir/reference/integer.h"
#include "ir/reference/lanes.h"

namespace glassbox::ir {
namespace {

constexpr u64 low(u128 value) { return static_cast<u64>(value); }
constexpr u64 high(u128 value) { return static_cast<u64>(value >> 64); }

u128 multiplyHigh(u128 a, u128 b) {
    const u128 middle = u128{high(a)} * low(b) + high(u128{low(a)} * low(b));
    return u128{high(a)} * high(b) + high(middle) + high(u128{low(a)} * high(b) + low(middle));
}

// For the ops that reverse: each half is reversed, and they change places.
u128 reverse(Op op, u128 a) {
    return u128{integerLane(op, 64, low(a), 0)} << 64 | integerLane(op, 64, high(a), 0);
}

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

u128 wideInteger(Op op, u128 a, u128 b) {
    const auto signedA = static_cast<i128>(a);
    const auto signedB = static_cast<i128>(b);
    const auto count = static_cast<unsigned>(b % 128);
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return a * b;
        case Op::UMulHigh: return multiplyHigh(a, b);
        case Op::SMulHigh: return multiplyHigh(a, b) - (signedA < 0 ? b : 0) - (signedB < 0 ? a : 0);
        case Op::UDiv: return b == 0 ? 0 : a / b;
        case Op::SDiv: return b == 0 ? 0 : (signedB == -1 ? 0 - a : static_cast<u128>(signedA / signedB));
        case Op::URem: return b == 0 ? a : a % b;
        case Op::SRem: return b == 0 ? a : (signedB == -1 ? 0 : static_cast<u128>(signedA % signedB));
        case Op::And: return a & b;
        case Op::Or: return a | b;
        case Op::Xor: return a ^ b;
        case Op::Not: return ~a;
        case Op::Neg: return 0 - a;
        case Op::Abs: return signedA < 0 ? 0 - a : a;
        case Op::Shl: return a << count;
        case Op::LShr: return a >> count;
        case Op::AShr: return static_cast<u128>(signedA >> count);
        case Op::RotR: return count == 0 ? a : a >> count | a << (128 - count);
        case Op::Clz: return high(a) != 0 ? std::countl_zero(high(a)) : 64 + std::countl_zero(low(a));
        case Op::Ctz: return low(a) != 0 ? std::countr_zero(low(a)) : 64 + std::countr_zero(high(a));
        case Op::Popcount: return std::popcount(low(a)) + std::popcount(high(a));
        case Op::ByteSwap:
        case Op::BitReverse: return reverse(op, a);
        case Op::UMin: return std::min(a, b);
        case Op::UMax: return std::max(a, b);
        case Op::SMin: return signedA < signedB ? a : b;
        case Op::SMax: return signedA > signedB ? a : b;
        default: __builtin_unreachable();
    }
}

// Parity and the half borrow look at the low bits. To the other predicates, the low 65 bits matter only in
// how they compare, so one bit can stand for them.
bool holdsWide(Predicate predicate, u128 a, u128 b) {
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
