#pragma once

#include "cpu/arm/a64/translator.h"
#include "cpu/arm/encoding.h"
#include "cpu/arm/system_registers.h"

namespace glassbox::arm::a64 {

// The class that holds hints, barriers, MSR, MRS and SYS.
inline constexpr Encoding kSystem{"1101010100 read:1 op0:2 op1:3 crn:4 crm:4 op2:3 rt:5"};

// Applies the rule if this is EL0. Returns false once the instruction has been made undefined.
inline bool checkAccess(Translator& t, Fields<kSystem> f, const El0Rule& rule) {
    if (t.mode().el != 0 || rule.kind == El0Rule::Kind::Allowed) {
        return true;
    }
    if (rule.kind == El0Rule::Kind::Undefined) {
        t.undefined();
        return false;
    }
    const u32 iss = f["op0"] << 20 | f["op2"] << 17 | f["op1"] << 14 | f["crn"] << 10 | f["rt"] << 5 |
                    f["crm"] << 1 | f["read"];
    const Predicate traps = rule.kind == El0Rule::Kind::EnabledBy ? Predicate::Eq : Predicate::Ne;
    t.trapIf(t.icmp(traps, t.bitAnd(t.get(rule.control), rule.bits), 0),
             syndrome(ExceptionClass::SystemRegister, iss));
    return true;
}

// Writes PSTATE.DAIF, and lets in at once whatever that unmasks.
inline void setDaifAndPoll(Translator& t, Value daif) {
    t.put(slot::Daif, daif);
    if (t.mode().followsDebugMask) {
        return t.flow().leave();
    }
    const Value unmasked = t.bitNot(daif);
    t.flow().leaveIf(t.icmp(Predicate::Ne, t.bitAnd(t.get(slot::RaisedLines), unmasked), 0));
}

}  // namespace glassbox::arm::a64
