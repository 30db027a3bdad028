#pragma once

#include "cpu/arm/a32/tables.h"

// The system instructions of A32 and T32.
namespace glassbox::arm::a32 {

Tables statusTables();       // MRS, MSR, CPS and SETEND
Tables exceptionTables();    // Those that raise an exception or return from one.
Tables hintTables();         // With the barriers.
Tables coprocessorTables();  // CP14 and CP15

inline ProcessorMode processorMode(const Translator& t) { return kBanks[t.mode().bank].mode; }

// The slot that a mode's register is in now.
inline ir::SlotId bankedSlot(const Translator& t, ProcessorMode mode, unsigned number) {
    return slot::X0 + placeOf(mode, number, processorMode(t));
}

// For LDM and STM with ^.
inline Value userRegister(Translator& t, unsigned number) {
    return t.trunc(I32, t.get(bankedSlot(t, ProcessorMode::User, number)));
}
inline void setUserRegister(Translator& t, unsigned number, Value value) {
    t.put(bankedSlot(t, ProcessorMode::User, number), t.zext(I64, value));
}

// Restores the CPSR from the SPSR, and goes to an i32 address. It cannot fault, and comes last.
void exceptionReturn(Translator& t, Value target);

}  // namespace glassbox::arm::a32
