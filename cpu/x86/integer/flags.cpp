// The instructions that read and write RFLAGS as such.

#include "cpu/x86/control_bits.h"
#include "cpu/x86/integer/stack.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

using namespace rflags;

// From slot::Cf on.
constexpr std::array kStatusBits{kCf, kPf, kAf, kZf, kSf, kOf};

Value packStatus(Translator& t, u32 wanted) {
    Value packed = t.constant(I32, kAlwaysSet);
    for (unsigned index = 0; index < kStatusBits.size(); ++index) {
        if ((wanted & kStatusBits[index]) != 0) {
            packed = t.bitOr(
                t.shl(t.zext(I32, t.get(slot::Cf + index)), std::countr_zero(kStatusBits[index])), packed);
        }
    }
    return packed;
}

void unpackStatus(Translator& t, Value packed, u32 wanted) {
    for (unsigned index = 0; index < kStatusBits.size(); ++index) {
        if ((wanted & kStatusBits[index]) != 0) {
            t.put(slot::Cf + index, t.bit(packed, std::countr_zero(kStatusBits[index])));
        }
    }
}

void setSystemFlag(Translator& t, u32 flag, bool value) {
    const Value old = t.get(slot::SystemFlags);
    t.put(slot::SystemFlags, value ? t.bitOr(old, t.constant(I32, flag)) : t.bitAnd(old, ~flag));
}

bool requireIopl(Translator& t) {
    return t.require(t.mode().passesIopl, Exception::GeneralProtection, Cause::IoPrivilege);
}

// Whether VIF takes the place of IF, for CLI and STI.
bool usesVirtualFlag(const Translator& t) { return t.mode().virtualisesIf && !t.mode().passesIopl; }

// The same for PUSHF and POPF.
bool movesVirtualFlag(const Translator& t) {
    return usesVirtualFlag(t) && t.mode().operation == Operation::Virtual8086 && t.operandSize() == I16;
}

bool allowsWholeFlags(Translator& t) {
    return t.mode().operation != Operation::Virtual8086 || movesVirtualFlag(t) || requireIopl(t);
}

constexpr unsigned kIfToVif = std::countr_zero(kVif) - std::countr_zero(kIf);

// At the bit of IF: the interrupts that wait for it.
Value raisedLines(Translator& t) {
    const Value raised = t.get(slot::RaisedLines);
    return t.mode().isGuest ? t.bitOr(raised, t.get(slot::VirtualLines)) : raised;
}

bool allowsFlagsInAh(Translator& t) { return !t.mode().is64Bit || t.requireFeature(Feature::LahfInLongMode); }

void pushFlags(Translator& t) {
    if (allowsWholeFlags(t)) {
        const Value status = packStatus(t, kStatus);
        StackTop stack{t};
        Value system = t.bitAnd(t.get(slot::SystemFlags), ~kVm);
        if (movesVirtualFlag(t)) {
            const Value virtualFlag = t.bitAnd(t.lshr(system, kIfToVif), kIf);
            system = t.bitOr(t.bitOr(t.bitAnd(system, ~kIf), virtualFlag), t.constant(I32, kIopl));
        }
        stack.push(t.resize(t.operandSize(), t.bitOr(status, system)));
        stack.commit();
    }
}

void popFlags(Translator& t) {
    if (!allowsWholeFlags(t)) {
        return;
    }
    StackTop stack{t};
    const Value popped = t.resize(I32, stack.pop(t.operandSize()));
    const u32 writable =
        poppable(t.mode().cpl, t.mode().passesIopl) & kSystem & lowMask(t.operandSize().bits());
    const Value old = t.get(slot::SystemFlags);
    const Value changes = t.bitAnd(t.bitXor(old, popped), writable);
    Value updated = t.bitXor(old, changes);
    if (movesVirtualFlag(t)) {
        const Value virtualFlag = t.shl(t.bitAnd(popped, kIf), kIfToVif);
        const Value isDue = t.bitAnd(virtualFlag, t.lshr(old, 1));  // VIP is the next bit.
        t.raiseIf(t.isNonzero(t.bitOr(isDue, t.bitAnd(popped, kTf))), Exception::GeneralProtection,
                  Cause::VirtualInterrupt);
        updated = t.bitOr(t.bitAnd(updated, ~kVif), virtualFlag);
    }
    stack.commit();
    t.put(slot::SystemFlags, updated);
    unpackStatus(t, popped, kStatus);
    const Value due = t.bitAnd(updated, raisedLines(t));
    t.flow().leaveIf(t.isNonzero(t.bitOr(due, t.bitAnd(changes, kModeBits))));
}

void loadAh(Translator& t) {
    if (allowsFlagsInAh(t)) {
        t.setAh(t.trunc(I8, packStatus(t, UINT8_MAX)));
    }
}

void storeAh(Translator& t) {
    if (allowsFlagsInAh(t)) {
        unpackStatus(t, t.ah(), UINT8_MAX);
    }
}

template <bool kValue>
void setCarry(Translator& t) {
    t.setFlags({.cf = t.boolean(kValue)});
}

void flipCarry(Translator& t) { t.setFlags({.cf = t.bitNot(t.get(slot::Cf))}); }

void spreadCarry(Translator& t) { t.setGpr(Rax, t.sext(I8, t.get(slot::Cf))); }

template <bool kDown>
void setDirection(Translator& t) {
    setSystemFlag(t, kDf, kDown);
}

void disableInterrupts(Translator& t) {
    if (usesVirtualFlag(t)) {
        setSystemFlag(t, kVif, false);
    } else if (requireIopl(t)) {
        setSystemFlag(t, kIf, false);
    }
}

// X86Cpu::takeInterrupt() lets the instruction in the shadow run first.
void enableInterrupts(Translator& t) {
    if (usesVirtualFlag(t)) {
        t.raiseIf(t.isNonzero(t.bitAnd(t.get(slot::SystemFlags), kVip)), Exception::GeneralProtection,
                  Cause::VirtualInterrupt);
        setSystemFlag(t, kVif, true);
    } else if (requireIopl(t)) {
        const Value wasEnabled = t.isNonzero(t.bitAnd(t.get(slot::SystemFlags), kIf));
        const Value next = t.flow().address(t.length());
        t.put(slot::StiShadow, t.bitOr(t.sext(I64, wasEnabled), next));
        setSystemFlag(t, kIf, true);
        t.flow().leaveIf(t.isNonzero(raisedLines(t)));
    }
}

template <bool kValue>
void setUserAccess(Translator& t) {
    if (t.require(t.mode().cpl == 0, Exception::InvalidOpcode, Cause::Privilege)) {
        setSystemFlag(t, kAc, kValue);
        t.flow().leave();
    }
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_PUSHF, pushFlags},
    Row{ZYDIS_MNEMONIC_PUSHFD, pushFlags},
    Row{ZYDIS_MNEMONIC_PUSHFQ, pushFlags},
    Row{ZYDIS_MNEMONIC_POPF, popFlags},
    Row{ZYDIS_MNEMONIC_POPFD, popFlags},
    Row{ZYDIS_MNEMONIC_POPFQ, popFlags},
    Row{ZYDIS_MNEMONIC_LAHF, loadAh},
    Row{ZYDIS_MNEMONIC_SAHF, storeAh},
    Row{ZYDIS_MNEMONIC_CLC, setCarry<false>},
    Row{ZYDIS_MNEMONIC_STC, setCarry<true>},
    Row{ZYDIS_MNEMONIC_CMC, flipCarry},
    Row{ZYDIS_MNEMONIC_SALC, spreadCarry},
    Row{ZYDIS_MNEMONIC_CLD, setDirection<false>},
    Row{ZYDIS_MNEMONIC_STD, setDirection<true>},
    Row{ZYDIS_MNEMONIC_CLI, disableInterrupts},
    Row{ZYDIS_MNEMONIC_STI, enableInterrupts},
    Row{ZYDIS_MNEMONIC_CLAC, setUserAccess<false>},
    Row{ZYDIS_MNEMONIC_STAC, setUserAccess<true>},
};

}  // namespace

Rows flagRows() { return kRows; }

}  // namespace glassbox::x86
