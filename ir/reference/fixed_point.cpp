#include <algorithm>

#include "ir/reference/families.h"
#include "ir/reference/lanes.h"
#include "ir/softfloat/softfloat.h"

namespace glassbox::ir {
namespace {

u64 byteDistance(u64 a, u64 b) {
    u64 sum = 0;
    for (; (a | b) != 0; a >>= 8, b >>= 8) {
        sum += std::max<u8>(a, b) - std::min<u8>(a, b);
    }
    return sum;
}

// Of the low (0) or high (1) halves of two lanes. The second is signed.
i128 halfProduct(unsigned bits, unsigned which, u64 a, bool aIsSigned, u64 b) {
    const unsigned size = bits / 2;
    const u64 first = bitField(a, which * size, size);
    return (aIsSigned ? i128{signExtend(first, size)} : i128{first}) * signExtend(b >> which * size, size);
}

u64 fixedPointLane(Op op, unsigned bits, u64 a, u64 b) {
    const i128 signedA = signExtend(a, bits);
    const i128 signedB = signExtend(b, bits);
    const i128 half = i128{1} << (bits - 1);
    const auto topNineBits = static_cast<unsigned>(u128{a} << 9 >> bits);
    switch (op) {
        case Op::UAddSat: return std::min<u128>(u128{a} + b, lowMask(bits));
        case Op::SAddSat: return std::clamp(signedA + signedB, -half, half - 1);
        case Op::USubSat: return a > b ? a - b : 0;
        case Op::SSubSat: return std::clamp(signedA - signedB, -half, half - 1);
        case Op::UAverage: return (u128{a} + b + 1) / 2;
        case Op::SMulRound: return (signedA * signedB + half / 2) >> (bits - 1);
        case Op::UMulHalves: return (a & lowMask(bits / 2)) * (b & lowMask(bits / 2));
        case Op::SMulHalves: return halfProduct(bits, 0, a, true, b);
        case Op::SDot: return halfProduct(bits, 0, a, true, b) + halfProduct(bits, 1, a, true, b);
        case Op::USDotSat:
            return std::clamp(halfProduct(bits, 0, a, false, b) + halfProduct(bits, 1, a, false, b), -half,
                              half - 1);
        case Op::ByteDistance: return byteDistance(a, b);
        case Op::URecipEstimate:
            return topNineBits < 256 ? ~u64{0} : u128{estimateReciprocal(topNineBits)} << bits >> 9;
        case Op::URSqrtEstimate:
            return topNineBits < 128 ? ~u64{0} : u128{estimateReciprocalRoot(topNineBits)} << bits >> 9;
        default: __builtin_unreachable();
    }
}

}  // namespace

Bits evaluateFixedPoint(const Operation& operation, const Operands& operands) {
    const unsigned bits = operation.type.laneBits();
    return fromLanes(operation.type, [&](unsigned lane) {
        return fixedPointLane(operation.op, bits, operands[0].lane(bits, lane), operands[1].lane(bits, lane));
    });
}

}  // namespace glassbox::ir
