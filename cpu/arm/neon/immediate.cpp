#include "cpu/arm/neon/immediate.h"

#include "cpu/arm/neon/floating.h"

namespace glassbox::arm::neon {

// AdvSIMDExpandImm().
Value ModifiedImmediate::expand(Lanes& b, Type type) const {
    const auto fill = [&](unsigned bits, u64 lane) {
        return b.bitcast(type, b.constant(ir::intType(bits, type.bits() / bits), lane));
    };
    if (cmode < 0b1000) {
        return fill(32, byte << (cmode / 2 * 8));
    }
    if (cmode < 0b1100) {
        return fill(16, byte << (cmode / 2 % 2 * 8));
    }
    if (cmode < 0b1110) {
        const unsigned ones = cmode == 0b1100 ? 8 : 16;
        return fill(32, byte << ones | lowMask(ones));
    }
    if (cmode == 0b1111) {
        const Type lane = op ? ir::F64 : ir::F32;
        return fill(lane.bits(), expandFloatImmediate(lane, byte));
    }
    if (!op) {
        return fill(8, byte);
    }
    u64 mask = 0;
    for (unsigned bit = 0; bit < 8; ++bit) {
        mask |= bitSet(byte, bit) ? u64{0xff} << (8 * bit) : 0;
    }
    return fill(64, mask);
}

Value ModifiedImmediate::result(Lanes& b, Type type, Value old) const {
    const bool inverts = op && cmode < 0b1110;
    const Value expanded = expand(b, type);
    const Value value = inverts ? b.bitNot(expanded) : expanded;
    return combines() ? b.apply(inverts ? Op::And : Op::Or, old, value) : value;
}

}  // namespace glassbox::arm::neon
