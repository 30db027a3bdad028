#pragma once

#include "cpu/arm/a64/translator.h"
#include "cpu/arm/encoding.h"
#include "cpu/arm/system_moves.h"

namespace glassbox::arm::a64 {

// The class that holds hints, barriers, MSR, MRS and SYS.
inline constexpr Encoding kSystem{"1101010100 read:1 op0:2 op1:3 crn:4 crm:4 op2:3 rt:5"};

// Applies the rule if this is EL0. Returns false once the instruction has been made undefined.
inline bool checkAccess(Translator& t, Fields<kSystem> f, const El0Rule& rule) {
    const u32 iss = f["op0"] << 20 | f["op2"] << 17 | f["op1"] << 14 | f["crn"] << 10 | f["rt"] << 5 |
                    f["crm"] << 1 | f["read"];
    return applyEl0Rule(t, rule, syndrome(ExceptionClass::SystemRegister, iss));
}

// Writes PSTATE.DAIF, and lets in at once whatever that unmasks.
inline void setDaifAndPoll(Translator& t, Value daif) {
    t.put(slot::Daif, daif);
    if (t.mode().followsDebugMask) {
        return t.flow().leave();
    }
    t.flow().leaveIf(letsInterruptIn(t, daif));
}

}  // namespace glassbox::arm::a64
