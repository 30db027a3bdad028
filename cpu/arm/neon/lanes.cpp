#include "cpu/arm/neon/lanes.h"

#include "cpu/arm/state.h"

namespace glassbox::arm::neon {

ir::FloatMode floatModeOf(Mode mode) {
    constexpr std::array kRoundings{Rounding::NearestEven, Rounding::Up, Rounding::Down,
                                    Rounding::TowardZero};
    ir::FloatPolicy policy;
    policy.nanChoice = ir::NanChoice::SignalingFirst;
    policy.onlyDefaultNan = mode.defaultNan;
    policy.tinyBeforeRounding = 1;
    policy.flushInputs = mode.flushToZero;
    policy.flushResults = mode.flushToZero != 0 ? ir::Flush::Exactly : ir::Flush::Never;
    return {policy, kRoundings[mode.rounding]};
}

Value Lanes::compute(Op op, Value a, Value b, Value c) {
    return info(op).has(ir::kRaises) ? floatOp(op, floatMode(), a, b, c) : apply(op, a, b, c);
}

Value Lanes::shuffle(Value low, Value high, const ir::Bits& picks) {
    const Type bytes = ir::intType(8, typeOf(low).bytes());
    const Value first = bitcast(bytes, low);
    const Value second = high == low ? first : bitcast(bytes, high);
    return bitcast(typeOf(low), apply(Op::Shuffle, first, second, constant(bytes, picks)));
}

Value Lanes::window(Value low, Value high, unsigned first) {
    return gather(low, high, [=](unsigned lane) { return first + lane; });
}

Value Lanes::unzip(Value low, Value high, unsigned part) {
    return gather(low, high, [=](unsigned lane) { return 2 * lane + part; });
}

Value Lanes::broadcast(Type type, Value vector, unsigned lane) {
    if (!type.isVector()) {
        return extractLane(vector, lane);
    }
    const Value all = gather(vector, vector, [=](unsigned) { return lane; });
    return type == typeOf(all) ? all : lowHalf(all);
}

void Lanes::noteSaturation(Value evidence) {
    const Type type = typeOf(evidence);
    if (type.bits() < 128) {
        evidence = type.isVector() ? join(evidence, evidence) : splat(128 / type.bits(), evidence);
    }
    evidence = bitcast(ir::I64x2, evidence);
    put(slot::Saturated, bitOr(get(slot::Saturated), evidence));
}

Value pairwise(Lanes& b, LaneFunction function, Value low, Value high) {
    const Value even = b.unzip(low, high, 0);
    return function(b, even, b.unzip(low, high, 1));
}

Value reduce(Lanes& b, LaneFunction function, Value vector) {
    for (unsigned lanes = b.typeOf(vector).lanes(); lanes > 1; lanes /= 2) {
        vector = pairwise(b, function, vector, vector);
    }
    return b.extractLane(vector, 0);
}

}  // namespace glassbox::arm::neon
