#pragma once

#include "cpu/x86/simd/state.h"
#include "cpu/x86/translator.h"

// What the x87, MMX, SSE and AVX instructions share.
namespace glassbox::x86 {

inline SimdMode simdModeOf(const Translator& t) {
    return std::bit_cast<SimdMode>(static_cast<u16>(t.mode().simd));
}

// Each raises #UD or #NM, and returns false, unless the control registers let the instruction run.
bool admitX87(Translator& t);
bool admitMmx(Translator& t);
bool admitSse(Translator& t);  // Or AVX, by the encoding.
bool admitXsave(Translator& t);

// The ops fstack and fstackpeek. An operand that is left out is 0.
Value commandStack(Translator& t, ir::stack::Command command, Value operand = {});
Value peekAtStack(Translator& t, Type type, ir::stack::Command command, Value operand = {});

// Raises #MF if an unmasked x87 exception is pending.
void waitForX87(Translator& t);

// The flags of COMISS and FCOMI, from an ir::Order.
Flags flagsOfOrder(Translator& t, Value order);

// As the functions of the same names in ir/float_stack.h, on an i32.
Value toWordOrder(Translator& t, Value irFlags);
Value toIrOrder(Translator& t, Value guestFlags);

}  // namespace glassbox::x86
