#include "ir/reference/families.h"
#include "ir/reference/lanes.h"
#include "ir/softfloat/softfloat.h"

namespace glassbox::ir {
namespace {

Rounding roundingOf(const OpInfo& row, const Operands& operands) {
    const u64 mode = row.rounds() ? operands[row.operandCount - 1].low() : 0;
    return mode <= static_cast<u64>(Rounding::ToOdd) ? static_cast<Rounding>(mode) : Rounding::NearestEven;
}

u128 floatLane(SoftFloat& soft, const Operation& operation, const Operands& operands, unsigned lane) {
    const Type type = operation.type;
    const Type source = operation.operandTypes[0];
    const auto in = [&](unsigned index) {
        return soft.unpack(source, laneOf(operands[index], source, lane));
    };
    const auto out = [&](const Number& number) { return soft.pack(type, number); };
    switch (operation.op) {
        case Op::FAdd: return out(soft.add(in(0), in(1)));
        case Op::FSub: return out(soft.subtract(in(0), in(1)));
        case Op::FMul: return out(soft.multiply(in(0), in(1)));
        case Op::FDiv: return out(soft.divide(type, in(0), in(1)));
        case Op::FSqrt: return out(soft.squareRoot(type, in(0)));
        case Op::FMulAdd: return out(soft.multiplyAdd(in(0), in(1), in(2)));
        case Op::FMulSub: return out(soft.multiplyAdd(in(0), in(1), in(2).negated()));
        case Op::FNegMulAdd: return out(soft.multiplyAdd(in(0).negated(), in(1), in(2)));
        case Op::FNegMulSub: return out(soft.multiplyAdd(in(0).negated(), in(1), in(2).negated()));
        case Op::FLesser:
        case Op::FGreater: {
            const Order wanted = operation.op == Op::FLesser ? Order::Less : Order::Greater;
            const unsigned chosen = soft.compare(in(0), in(1)) == wanted ? 0 : 1;
            return in(chosen).isZero() ? out(in(chosen)) : laneOf(operands[chosen], source, lane);
        }
        case Op::FMin: return out(soft.extreme(Order::Less, in(0), in(1)));
        case Op::FMax: return out(soft.extreme(Order::Greater, in(0), in(1)));
        case Op::FMinNum: return out(soft.extremeNumber(Order::Less, in(0), in(1)));
        case Op::FMaxNum: return out(soft.extremeNumber(Order::Greater, in(0), in(1)));
        case Op::FRound: return out(soft.roundToIntegral(in(0), false));
        case Op::FRoundExact: return out(soft.roundToIntegral(in(0), true));
        case Op::FRecipEstimate: return out(soft.reciprocalEstimate(in(0)));
        case Op::FRSqrtEstimate: return out(soft.reciprocalRootEstimate(in(0)));
        case Op::FCmp: return (relationOf(soft.compare(in(0), in(1))) & operation.imm) != 0 ? ~u128{0} : 0;
        case Op::FOrder: return static_cast<u32>(soft.compare(in(0), in(1)));
        case Op::FPTrunc:
        case Op::FPExt: return out(soft.convert(type, in(0)));
        case Op::FPToUI: return soft.toInteger(in(0), type.laneBits(), false);
        case Op::FPToSI: return soft.toInteger(in(0), type.laneBits(), true);
        case Op::UIToFP: return out(Number::finite(false, laneOf(operands[0], source, lane), 0));
        case Op::SIToFP: {
            const i128 value = signedLaneOf(operands[0], source, lane);
            const auto bits = static_cast<u128>(value);
            return out(Number::finite(value < 0, value < 0 ? 0 - bits : bits, 0));
        }
        default: __builtin_unreachable();
    }
}

// Rounding to an integer and widening a half make nothing of a subnormal operand.
FloatPolicy policyOf(const Operation& operation) {
    FloatPolicy policy = FloatPolicy::unpack(operation.aux);
    const Op op = operation.op;
    if (op == Op::FRound || op == Op::FRoundExact || operation.operandTypes[0].lane() == F16 ||
        op == Op::FPToSI || op == Op::FPToUI) {
        policy.reportsSubnormal = 0;
    }
    return policy;
}

}  // namespace

Bits evaluateFloat(const Operation& operation, const Operands& operands, u32& floatFlags) {
    const Rounding rounding = roundingOf(info(operation.op), operands);
    if (operation.type.isDecimal() || operation.operandTypes[0].isDecimal()) {
        return Bits::of(evaluateDecimal(operation, operands, rounding, floatFlags))
            .truncated(operation.type.bits());
    }
    const SoftFloat fresh{policyOf(operation), rounding};
    return fromLanes(operation.type, [&](unsigned lane) {
        SoftFloat soft = fresh;
        const u128 result = floatLane(soft, operation, operands, lane);
        floatFlags |= soft.flags();
        return result;
    });
}

}  // namespace glassbox::ir
