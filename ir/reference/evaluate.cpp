#include "ir/reference/evaluate.h"

#include <stdexcept>

#include "ir/extended.h"
#include "ir/reference/families.h"
#include "ir/reference/integer.h"
#include "ir/reference/lanes.h"
#include "ir/softfloat/softfloat.h"

namespace glassbox::ir {
namespace {

Bits integerLanes(Op op, Type type, const Bits& a, const Bits& b) {
    if (type == I128) {
        return Bits::of(wideInteger(op, a.low128(), b.low128()));
    }
    // Bitwise ops are the commonest on vectors, and lanes mean nothing to them.
    if (op >= Op::And && op <= Op::Not && type.isVector()) {
        type = intType(64, type.bits() / 64);
    }
    const unsigned bits = type.laneBits();
    return fromLanes(type,
                     [&](unsigned i) { return integerLane(op, bits, a.lane(bits, i), b.lane(bits, i)); });
}

u32 crc32(u32 crc, u64 data, unsigned bits, u32 polynomial) {
    for (unsigned bit = 0; bit < bits; ++bit) {
        crc = (crc >> 1) ^ (((crc ^ (data >> bit)) & 1) != 0 ? polynomial : 0);
    }
    return crc;
}

u64 divideWide(u64 high, u64 low, u64 divisor) {
    return high < divisor ? static_cast<u64>((u128{high} << 64 | low) / divisor) : 0;
}

u64 moveMaskedBits(u64 value, u64 mask, bool deposits) {
    u64 result = 0;
    for (unsigned packed = 0; mask != 0; ++packed, mask &= mask - 1) {
        const unsigned spread = std::countr_zero(mask);
        result |= bitField(value, deposits ? packed : spread, 1) << (deposits ? spread : packed);
    }
    return result;
}

Bits highHalf(const Bits& whole, unsigned halfBits) {
    return halfBits == 128 ? Bits{whole.words[2], whole.words[3]} : Bits{whole.lane(halfBits, 1)};
}

Bits join(Bits low, const Bits& high, unsigned halfBits) {
    if (halfBits == 128) {
        low.words[2] = high.words[0];
        low.words[3] = high.words[1];
    } else {
        low.setLane(halfBits, 1, high.low());
    }
    return low;
}

Bits shuffle(Type type, const Operands& operands) {
    const unsigned size = type.lanes();
    return fromLanes(type, [&](unsigned i) {
        const u64 pick = operands[2].lane(8, i);
        return pick < 2 * size ? operands[pick < size ? 0 : 1].lane(8, pick & (size - 1)) : 0;
    });
}

Bits signBits(Type type, const Bits& vector) {
    u64 signs = 0;
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
        signs |= u64{signedLaneOf(vector, type, lane) < 0} << lane;
    }
    return Bits{signs};
}

Bits pack(const Operation& operation, const Operands& operands) {
    const Type wide = operation.operandTypes[0];
    const i128 range = i128{1} << operation.type.laneBits();
    const i128 least = operation.op == Op::SPack ? -range / 2 : 0;
    return fromLanes(operation.type, [&](unsigned i) {
        return std::clamp(signedLaneOf(operands[i / wide.lanes()], wide, i % wide.lanes()), least,
                          least + range - 1);
    });
}

}  // namespace

Bits evaluate(const Operation& operation, const Operands& operands, u32& floatFlags) {
    const Op op = operation.op;
    const Type type = operation.type;
    const Type source = operation.operandTypes[0];
    const unsigned bits = source.laneBits();
    const Bits& a = operands[0];
    const Bits& b = operands[1];
    if (isPlainInteger(op)) {
        return integerLanes(op, type, a, b);
    }
    if (info(op).has(kRaises)) {
        return evaluateFloat(operation, operands, floatFlags);
    }
    if (isFixedPoint(op)) {
        return evaluateFixedPoint(operation, operands);
    }
    if (isDoubleWidth(op)) {
        return evaluateDoubleWidth(operation, operands);
    }
    if (isCrypto(op)) {
        return evaluateCrypto(operation, operands);
    }
    switch (op) {
        case Op::ICmp:
        case Op::LaneCmp:
            return fromLanes(type, [&](unsigned i) {
                const auto predicate = static_cast<Predicate>(operation.aux);
                const bool truth = source == I128 ? holdsWide(predicate, a.low128(), b.low128())
                                                  : holds(predicate, bits, a.lane(bits, i), b.lane(bits, i));
                return truth ? ~u128{0} : 0;
            });
        case Op::Select: return a.low() != 0 ? b : operands[2];
        case Op::UDivWide: return Bits{divideWide(a.low(), b.low(), operands[2].low())};
        case Op::BitDeposit:
        case Op::BitExtract: return Bits{moveMaskedBits(a.low(), b.low(), op == Op::BitDeposit)};
        case Op::Crc32: return Bits{crc32(a.low(), b.low(), operation.operandTypes[1].bits(), operation.imm)};

        case Op::FNeg:
            return fromLanes(type, [&](unsigned i) { return laneOf(a, type, i) ^ u128 { 1 } << (bits - 1); });
        case Op::FAbs:
            return fromLanes(type, [&](unsigned i) { return laneOf(a, type, i) & ~(u128{1} << (bits - 1)); });
        case Op::FRecip12:
            return fromLanes(type, [&](unsigned i) { return reciprocalTo12Bits(a.lane(bits, i)); });
        case Op::FRSqrt12:
            return fromLanes(type, [&](unsigned i) { return reciprocalRootTo12Bits(a.lane(bits, i)); });
        case Op::FExtended:
            return Bits::of(extended::compute(extended::Task::unpack(operation.aux), a.low128(), b.low128(),
                                              operands[2].low()));

        case Op::Trunc:
        case Op::ZExt:
        case Op::PtrToInt:
        case Op::AddrSpaceCast:
        case Op::IntToPtr: return fromLanes(type, [&](unsigned i) { return laneOf(a, source, i); });
        case Op::SExt: return fromLanes(type, [&](unsigned i) { return signedLaneOf(a, source, i); });
        case Op::Bitcast: return a;

        case Op::ExtractLane: return Bits{a.lane(bits, operation.aux)};
        case Op::InsertLane: {
            Bits result = a;
            result.setLane(bits, operation.aux, b.low());
            return result;
        }
        case Op::Splat: return fromLanes(type, [&](unsigned) { return a.low(); });
        case Op::LowHalf: return a.truncated(type.bits());
        case Op::HighHalf: return highHalf(a, type.bits());
        case Op::Join: return join(a, b, source.bits());
        case Op::Shuffle: return shuffle(type, operands);
        case Op::Blend:
            return fromLanes(type, [&](unsigned i) {
                return (signedLaneOf(operands[2], type, i) < 0 ? b : a).lane(bits, i);
            });
        case Op::SignBits: return signBits(source, a);
        case Op::SPack:
        case Op::UPack: return pack(operation, operands);
        default: throw std::logic_error("only pure and flag-raising ops can be evaluated");
    }
}

}  // namespace glassbox::ir
