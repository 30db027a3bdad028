#pragma once

#include "cpu/arm/a64/translator.h"
#include "cpu/arm/access_tag.h"

namespace glassbox::arm::a64 {

inline Value isMisaligned(Translator& t, Value address, unsigned sizeLog2) {
    return t.icmp(Predicate::Ne, t.bitAnd(address, lowMask(sizeLog2)), 0);
}

// Reads the base of an address. Arm ARM J1: CheckSPAlignment().
inline Value baseRegister(Translator& t, unsigned number) {
    const Value base = t.xOrSp(number);
    if (number == kSp && t.mode().checksSpAlignment) {
        t.trapIf(isMisaligned(t, base, 4), syndrome(ExceptionClass::SpAlignment));
    }
    return base;
}

// An access that must be aligned whatever SCTLR.A says: an exclusive, an atomic or an ordered one.
inline ir::AccessMode alignedAccess(unsigned sizeLog2) {
    ir::AccessMode mode = AccessTag{.elementLog2 = static_cast<u16>(sizeLog2)}.toMode();
    mode.alignLog2 = sizeLog2;
    return mode;
}

inline ir::AccessMode plainAccess(const Translator& t, unsigned elementLog2) {
    ir::AccessMode mode = alignedAccess(elementLog2);
    mode.alignLog2 = t.mode().checksAlignment ? elementLog2 : 0;
    return mode;
}

}  // namespace glassbox::arm::a64
