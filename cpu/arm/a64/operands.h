#pragma once

#include "cpu/arm/a64/translator.h"

namespace glassbox::arm::a64 {

inline constexpr unsigned kRotateRight = 3;

// Applies a two-bit shift type: LSL, LSR, ASR or ROR.
inline Value shiftBy(Translator& t, unsigned shiftType, Value value, Value count) {
    constexpr std::array kShifts{Op::Shl, Op::LShr, Op::AShr, Op::RotR};
    return t.apply(kShifts[shiftType], value, count);
}

// Arm ARM J1: ShiftReg().
inline Value shiftedRegister(Translator& t, Type type, unsigned number, unsigned shiftType, unsigned count) {
    const Value value = t.x(number, type);
    return count == 0 ? value : shiftBy(t, shiftType, value, t.constant(type, count));
}

// Arm ARM J1: ExtendReg().
inline Value extendedRegister(Translator& t, Type type, unsigned number, unsigned option, unsigned shift) {
    const Value narrow = t.x(number, intType(std::min(8U << (option & 3), type.bits())));
    return t.shl(bitSet(option, 2) ? t.sext(type, narrow) : t.zext(type, narrow), shift);
}

}  // namespace glassbox::arm::a64
