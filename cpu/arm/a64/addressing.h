#pragma once

#include "cpu/arm/a64/translator.h"

namespace glassbox::arm::a64 {

// Reads the base of an address. Arm ARM J1: CheckSPAlignment().
inline Value baseRegister(Translator& t, unsigned number) {
    const Value base = t.xOrSp(number);
    if (number == kSp && t.mode().checksSpAlignment) {
        t.trapIf(isMisaligned(t, base, 4), syndrome(ExceptionClass::SpAlignment));
    }
    return base;
}

}  // namespace glassbox::arm::a64
