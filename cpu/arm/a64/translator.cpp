#include "cpu/arm/a64/translator.h"

namespace glassbox::arm::a64 {

Value Translator::x(unsigned number, Type type) {
    return number == kZr ? constant(type, 0) : xOrSp(number, type);
}

void Translator::setX(unsigned number, Value value) {
    if (number != kZr) {
        setXOrSp(number, value);
    }
}

Value Translator::v(unsigned number, Type type) {
    const Value whole = get(slot::V0 + number);
    if (type.bits() == 128) {
        return bitcast(type, whole);
    }
    const Value lanes = bitcast(type.withLanes(128 / type.laneBits()), whole);
    return type.isVector() ? lowHalf(lanes) : extractLane(lanes, 0);
}

void Translator::setV(unsigned number, Value value) {
    const Type type = typeOf(value);
    if (type.bits() < 128) {
        value = type.isVector() ? join(value, constant(type, 0))
                                : insertLane(constant(type.withLanes(128 / type.bits()), 0), 0, value);
    }
    put(slot::V0 + number, bitcast(I64x2, value));
}

// It meets a watchpoint on writes only if it is going to store.
Value Translator::compareSwap(Value address, Value expected, Value replacement, ir::AccessMode access) {
    if (mode().checksWatchpoints) {
        const Type whole = intType(typeOf(expected).bits());
        const Value found = load(whole, address, access);
        const Value stores = icmp(Predicate::Eq, found, bitcast(whole, expected));
        checkWatchpoints(address, bitAnd(sext(I64, stores), whole.bytes()), iss::kWrite);
    }
    return Builder::compareSwap(address, expected, replacement, access);
}

void Translator::setFlagsIf(Value condition, const Flags& compared, unsigned nzcv, unsigned alreadySo) {
    const Value fails = bitNot(condition);
    const auto choose = [&](Value flag, unsigned bit) {
        if (bitSet(alreadySo, bit)) {
            return flag;
        }
        return bitSet(nzcv, bit) ? bitOr(fails, flag) : bitAnd(condition, flag);
    };
    setFlags({choose(compared.n, 3), choose(compared.z, 2), choose(compared.c, 1), choose(compared.v, 0)});
}

}  // namespace glassbox::arm::a64
