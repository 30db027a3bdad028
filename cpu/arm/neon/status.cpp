#include "cpu/arm/neon/status.h"

#include "cpu/arm/neon/lanes.h"
#include "cpu/arm/system_moves.h"

namespace glassbox::arm::neon {

Value floatOrder(BaseTranslator& t, Value x, Value y, bool signaling) {
    ir::FloatPolicy policy = floatModeOf(modeFor(t.mode(), t.typeOf(x).bits())).policy;
    policy.signalingCompare = signaling ? 1 : 0;
    return t.forder(policy, x, y);
}

// FPCompare()'s four results are just the flags of subtracting Equal from each ir::Order.
Flags flagsOfOrder(BaseTranslator& t, Value order) {
    return t.subtractionFlags(order, t.constant(I32, static_cast<u32>(ir::Order::Equal)));
}

// Just after a comparison the slot is a constant, and all but the flags of the order folds away.
Flags comparisonFlags(BaseTranslator& t) {
    const Value stored = t.get(slot::FpscrFlags);
    const auto has = [&](u32 bit) { return t.icmp(Predicate::Ne, t.bitAnd(stored, bit), 0); };
    const Value usesOrder = has(fpsr::kFlagsInOrder);
    const auto choose = [&](Value ofOrder, unsigned position) {
        const Value written = has(1U << (pstate::kNzcvShift + position));
        return t.bitOr(t.bitAnd(ofOrder, usesOrder), written);
    };
    const Flags compared = flagsOfOrder(t, t.get(slot::FloatOrder));
    return {choose(compared.n, 3), choose(compared.z, 2), choose(compared.c, 1), choose(compared.v, 0)};
}

void setComparison(BaseTranslator& t, Value order) {
    t.put(slot::FloatOrder, order);
    t.put(slot::FpscrFlags, t.constant(I32, fpsr::kFlagsInOrder));
}

Value readFpsr(BaseTranslator& t) {
    const Value saturated = t.get(slot::Saturated);
    const Value low = t.extractLane(saturated, 0);
    const Value any = t.icmp(Predicate::Ne, t.bitOr(low, t.extractLane(saturated, 1)), 0);
    Value value = t.zext(I64, t.get(slot::FloatFlags));
    const Flags flags = comparisonFlags(t);
    for (unsigned position = fpsr::kQcBit; const Value bit : {any, flags.v, flags.c, flags.z, flags.n}) {
        value = t.bitOr(value, bitAt(t, bit, position++));
    }
    return value;
}

void writeFpsr(BaseTranslator& t, Value value) {
    t.put(slot::FloatFlags, t.trunc(I32, t.bitAnd(value, fpsr::kFlags)));
    t.put(slot::FpscrFlags, t.trunc(I32, t.bitAnd(value, fpsr::kNzcv)));
    t.put(slot::Saturated, t.splat(2, t.bitAnd(value, u64{1} << fpsr::kQcBit)));
}

void writeFpcr(BaseTranslator& t, Value value) {
    const Value fpcr = t.bitAnd(value, t.model().fpcrBits());
    t.flow().leaveIf(t.icmp(Predicate::Ne, fpcr, t.get(slot::Fpcr)));
    t.put(slot::Fpcr, fpcr);
}

}  // namespace glassbox::arm::neon
