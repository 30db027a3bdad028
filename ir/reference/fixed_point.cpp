#include <algorithm>

#include "ir/reference/families.h"
#include "ir/reference/lanes.h"
#include "ir/softfloat/softfloat.h"

namespace glassbox::ir {
namespace {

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
