#pragma once

#include "ir/integers.h"

namespace glassbox::arm {

// All the state that translation may depend on.
struct Mode {
    // FPCR, bits 22 to 26.
    u32 rounding : 2 = 0;  // 0 nearest, 1 up, 2 down, 3 toward zero
    u32 flushToZero : 1 = 0;
    u32 defaultNan : 1 = 0;
    u32 alternativeHalf : 1 = 0;

    u32 fpEnabled : 1 = 0;
    u32 el : 1 = 0;
    u32 usesSpEl1 : 1 = 0;  // In AArch32: the mode has an SPSR.
    u32 checksAlignment : 1 = 0;
    u32 checksSpAlignment : 1 = 0;
    u32 illegalState : 1 = 0;

    // Self-hosted debug.
    u32 stepsOnce : 1 = 0;  // Software step is active-not-pending.
    u32 stepIsPending : 1 = 0;
    u32 checksBreakpoints : 1 = 0;
    u32 checksWatchpoints : 1 = 0;
    u32 followsDebugMask : 1 = 0;  // A change of PSTATE.D may change the bits above.

    u32 flushHalvesToZero : 1 = 0;  // FPCR.FZ16

    u32 aarch32 : 1 = 0;  // The rest are for AArch32 alone.
    u32 thumb : 1 = 0;
    u32 itState : 8 = 0;
    u32 bigEndian : 1 = 0;
    u32 simdDisabled : 1 = 0;  // CPACR.ASEDIS
    u32 bankLow : 2 = 0;
    u32 unused : 1 = 0;

    // An index into kBanks. AArch32 never checks SP's alignment, so that bit serves as the third.
    unsigned bank() const { return checksSpAlignment << 2 | bankLow; }
    void setBank(unsigned index) {
        checksSpAlignment = index >> 2;
        bankLow = index;
    }
};
static_assert(sizeof(Mode) == sizeof(u32));

// Arm ARM J1: ITAdvance().
constexpr u8 advancedItState(u8 state) { return (state & 7) == 0 ? 0 : (state & 0xe0) | (state << 1 & 0x1f); }

}  // namespace glassbox::arm
