#include "cpu/arm/a64/translator.h"

#include "cpu/arm/helpers.h"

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

Value Translator::load(Type type, Value address, ir::AccessMode access) {
    if (mode().checksWatchpoints) {
        checkWatchpoints(address, constant(I64, type.bytes()), 0, access.otherPrivilege);
    }
    return Builder::load(type, address, access);
}

void Translator::store(Value address, Value value, ir::AccessMode access) {
    if (mode().checksWatchpoints) {
        checkWatchpoints(address, constant(I64, typeOf(value).bytes()), iss::kWrite, access.otherPrivilege);
    }
    Builder::store(address, value, access);
}

Value Translator::loadLinked(Type type, Value address, ir::AccessMode access) {
    if (mode().checksWatchpoints) {
        checkWatchpoints(address, constant(I64, type.bytes()), 0);
    }
    return Builder::loadLinked(type, address, access);
}

Value Translator::storeConditional(Value address, Value value) {
    if (mode().checksWatchpoints) {
        checkWatchpoints(address, bitAnd(sext(I64, isLinked(address)), typeOf(value).bytes()), iss::kWrite);
    }
    return Builder::storeConditional(address, value);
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

void Translator::checkWatchpoints(Value address, Value bytes, u32 iss, bool unprivileged) {
    const bool asEl0 = unprivileged || mode().el == 0;
    callHelper(helper::kCheckWatchpoints, address, bytes, constant(I64, iss | (asEl0 ? 1 : 0)));
}

void Translator::setFlags(const Flags& flags) {
    put(slot::N, flags.n);
    put(slot::Z, flags.z);
    put(slot::C, flags.c);
    put(slot::V, flags.v);
}

void Translator::setFlagsIf(Value condition, const Flags& compared, unsigned nzcv) {
    const Value fails = bitNot(condition);
    const auto choose = [&](Value flag, unsigned bit) {
        return bitSet(nzcv, bit) ? bitOr(fails, flag) : bitAnd(condition, flag);
    };
    setFlags({choose(compared.n, 3), choose(compared.z, 2), choose(compared.c, 1), choose(compared.v, 0)});
}

// Arm ARM J1: ConditionHolds().
Value Translator::condition(unsigned code) {
    const auto greaterOrEqual = [this] {
        const Value n = get(slot::N);
        return bitNot(bitXor(n, get(slot::V)));
    };
    const auto andNonzero = [this](Value test) { return bitAnd(test, bitNot(get(slot::Z))); };
    Value holds;
    switch (code >> 1) {
        case 0: holds = get(slot::Z); break;
        case 1: holds = get(slot::C); break;
        case 2: holds = get(slot::N); break;
        case 3: holds = get(slot::V); break;
        case 4: holds = andNonzero(get(slot::C)); break;
        case 5: holds = greaterOrEqual(); break;
        case 6: holds = andNonzero(greaterOrEqual()); break;
        default: return boolean(true);
    }
    return bitSet(code, 0) ? bitNot(holds) : holds;
}

}  // namespace glassbox::arm::a64
