#include "cpu/arm/neon/shift.h"

#include <algorithm>

namespace glassbox::arm::neon {
namespace {

// Halving, rounded up. Unlike adding one first, it cannot overflow.
Value dropRoundingBit(Lanes& b, Value x) { return b.sub(x, shiftRight(b, x, 1)); }

// The IR's counts wrap at the width, where Arm's shift everything out.
Value shiftWithoutWrapping(Lanes& b, Op op, Value x, Value counts) {
    const Value highest = b.constantLike(x, b.laneBits(x) - 1);
    if (op == Op::AShr) {
        return b.apply(op, x, b.apply(Op::UMin, counts, highest));
    }
    const Value shifted = b.apply(op, x, counts);
    return b.bitAnd(shifted, b.laneCmp(Predicate::Ule, counts, highest));
}

// Replaces each lane of `shifted` that is set in `overflowed` with the limit on the side of `x`.
Value saturate(Lanes& b, bool isSigned, Value x, Value shifted, Value overflowed) {
    b.noteSaturation(overflowed);
    if (!isSigned) {
        return b.bitOr(shifted, overflowed);
    }
    const Value signs = b.ashr(x, b.laneBits(x) - 1);
    return b.blend(overflowed, b.bitXor(signs, b.constantLike(x, lowMask(b.laneBits(x) - 1))), shifted);
}

Value saturatingShiftLeftAs(Lanes& b, bool isSigned, Value x, unsigned count) {
    const Value shifted = b.shl(x, count);
    const Value restored = isSigned ? b.ashr(shifted, count) : b.lshr(shifted, count);
    return saturate(b, isSigned, x, shifted, b.laneCmp(Predicate::Ne, restored, x));
}

}  // namespace

Value shiftRight(Lanes& b, Value x, unsigned count) {
    if (b.isSigned()) {
        return b.ashr(x, std::min(count, b.laneBits(x) - 1));
    }
    return count < b.laneBits(x) ? b.lshr(x, count) : b.zeroLike(x);
}

Value roundingShiftRight(Lanes& b, Value x, unsigned count) {
    return dropRoundingBit(b, shiftRight(b, x, count - 1));
}

Value shiftLeft(Lanes& b, Value x, unsigned count) { return b.shl(x, count); }

Value saturatingShiftLeft(Lanes& b, Value x, unsigned count) {
    return saturatingShiftLeftAs(b, b.isSigned(), x, count);
}

Value signedToUnsignedShiftLeft(Lanes& b, Value x, unsigned count) {
    const Value negative = b.laneCmp(Predicate::Slt, x, b.zeroLike(x));
    b.noteSaturation(negative);
    return saturatingShiftLeftAs(b, false, b.andNot(x, negative), count);
}

Value shiftRightInto(Lanes& b, Value target, Value x, unsigned count) {
    const Value shifted = count < b.laneBits(x) ? b.lshr(x, count) : b.zeroLike(x);
    return b.bitOr(b.bitAnd(target, ~lowMask(b.laneBits(x) - count)), shifted);
}

Value shiftLeftInto(Lanes& b, Value target, Value x, unsigned count) {
    const Value shifted = b.shl(x, count);
    return b.bitOr(b.bitAnd(target, lowMask(count)), shifted);
}

// It keeps neither the bits shifted in nor a carry out, so a logical shift will do.
Value shiftRightNarrow(Lanes& b, Value x, unsigned count, bool rounds) {
    return b.narrow(b.lshr(b.add(x, rounds ? u64{1} << (count - 1) : 0), count));
}

Value shiftByLanes(Lanes& b, Value x, Value counts, bool rounds, bool saturates) {
    const Op rightOp = b.bySign(Op::AShr, Op::LShr);
    const unsigned spare = b.laneBits(x) - 8;
    counts = b.ashr(b.shl(counts, spare), spare);
    const Value goesRight = b.laneCmp(Predicate::Slt, counts, b.zeroLike(x));

    // The complement of a count is one less than its negation.
    const Value right = rounds ? dropRoundingBit(b, shiftWithoutWrapping(b, rightOp, x, b.bitNot(counts)))
                               : shiftWithoutWrapping(b, rightOp, x, b.neg(counts));
    Value left = shiftWithoutWrapping(b, Op::Shl, x, counts);
    if (saturates) {
        const Value lostBits = b.laneCmp(Predicate::Ne, shiftWithoutWrapping(b, rightOp, left, counts), x);
        left = saturate(b, b.isSigned(), x, left, b.andNot(lostBits, goesRight));
    }
    return b.blend(goesRight, right, left);
}

}  // namespace glassbox::arm::neon
