#pragma once

#include "cpu/arm/a32/translator.h"

// Arm ARM F2.5 and F2.6: shifted registers and modified immediates.
namespace glassbox::arm::a32 {

// As the two-bit fields number them.
enum class Shift : u8 { Lsl, Lsr, Asr, Ror };

struct Shifted {
    Value value;
    Value carry;  // None if it was not asked for, or stays as it is.
};

// DecodeImmShift() and Shift_C(): a count of 0 stands for LSR #32, ASR #32 and RRX.
Shifted shiftByImmediate(Translator& t, Value value, Shift shift, unsigned count, bool wantsCarry = false);
// By the low byte of an i32.
Shifted shiftByRegister(Translator& t, Value value, Shift shift, Value count, bool wantsCarry);

// A32ExpandImm_C() and T32ExpandImm_C(). The second is empty for an UNPREDICTABLE encoding.
Shifted expandArmImmediate(Translator& t, unsigned imm12);
std::optional<Shifted> expandThumbImmediate(Translator& t, unsigned imm12);

}  // namespace glassbox::arm::a32
