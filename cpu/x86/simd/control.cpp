// Whether the units may run, and their control and status registers.
#include "cpu/x86/simd/control.h"

#include "cpu/x86/simd/tables.h"
#include "ir/extended.h"

namespace glassbox::x86 {
namespace {

bool admit(Translator& t, bool isDefined, bool isAvailable, Cause ifUndefined = Cause::SseDisabled) {
    if (!isDefined || !isAvailable) {
        t.raise(isDefined ? Exception::DeviceNotAvailable : Exception::InvalidOpcode,
                isDefined ? Cause::Plain : ifUndefined);
    }
    return isDefined && isAvailable;
}

Value pendingX87Exceptions(Translator& t) {
    const Value flags = toGuestOrder(t, t.get(slot::X87Raised));
    return t.icmp(Predicate::Ne, t.bitAnd(flags, t.bitNot(t.get(slot::X87Control))), 0);
}

void loadMxcsr(Translator& t) {
    if (!admitSse(t)) {
        return;
    }
    const Value value = t.read(0, I32);
    t.raiseIf(t.icmp(Predicate::Ugt, value, mxcsr::kWritable), Exception::GeneralProtection,
              Cause::ReservedMxcsr);
    const Value control = t.bitAnd(value, ~kAllExceptions);
    t.flow().leaveIf(t.icmp(Predicate::Ne, control, t.get(slot::MxcsrControl)));
    t.put(slot::MxcsrControl, control);
    t.put(slot::FloatFlags, toIrOrder(t, value));
}

void storeMxcsr(Translator& t) {
    if (admitSse(t)) {
        const Value flags = toGuestOrder(t, t.get(slot::FloatFlags));
        t.write(0, t.bitOr(flags, t.get(slot::MxcsrControl)));
    }
}

void wait(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    if (admit(t, true, mode.monitors == 0 || mode.taskSwitched == 0)) {
        waitForX87(t);
    }
}

// Precision and rounding are not part of the mode.
void loadControlWord(Translator& t) {
    waitForX87(t);
    const Value word = t.zext(I32, t.read(0, I16));
    t.put(slot::X87Control, t.bitOr(t.bitAnd(word, fcw::kWritable), t.constant(I32, fcw::kAlwaysSet)));
    const Predicate changesMode = simdModeOf(t).x87Unmasked != 0 ? Predicate::Eq : Predicate::Ne;
    t.flow().leaveIf(t.icmp(changesMode, t.bitAnd(word, kAllExceptions), kAllExceptions));
}

void storeControlWord(Translator& t) { t.write(0, t.trunc(I16, t.get(slot::X87Control))); }

void storeStatusWord(Translator& t) {
    static_assert(ir::extended::kRoundedAway << 1 == fsw::kC1);
    const Value raised = t.get(slot::X87Raised);
    Value word = toGuestOrder(t, raised);
    for (const Value part : {t.bitAnd(raised, fsw::kStackFault), t.get(slot::X87Conditions),
                             t.shl(t.bitAnd(t.get(slot::X87Report), ir::extended::kRoundedAway), 1),
                             t.shl(t.bitAnd(t.get(slot::X87Top), kStackDepth - 1), fsw::kTopShift)}) {
        word = t.bitOr(word, part);
    }
    if (simdModeOf(t).x87Unmasked != 0) {
        word = t.bitOr(word, t.bitAnd(t.sext(I32, pendingX87Exceptions(t)), fsw::kSummaryAndBusy));
    }
    t.isMemory(0) ? t.write(0, t.trunc(I16, word)) : t.setGpr(Rax, t.trunc(I16, word));
}

void clearExceptions(Translator& t) { t.put(slot::X87Raised, t.constant(I32, 0)); }

void initialise(Translator& t) {
    for (ir::SlotId id = slot::X87Control; id <= slot::X87Opcode; ++id) {
        t.put(id, t.constant(t.region().layout->slots[id].type, id == slot::X87Control ? fcw::kDefault : 0));
    }
    if (simdModeOf(t).x87Unmasked != 0) {
        t.flow().leave();
    }
}

void obsolete(Translator&) {}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_LDMXCSR, loadMxcsr},
    Row{ZYDIS_MNEMONIC_STMXCSR, storeMxcsr},
    Row{ZYDIS_MNEMONIC_FWAIT, wait},
    Row{ZYDIS_MNEMONIC_FLDCW, ifAdmitted<admitX87, loadControlWord>},
    Row{ZYDIS_MNEMONIC_FNSTCW, ifAdmitted<admitX87, storeControlWord>},
    Row{ZYDIS_MNEMONIC_FNSTSW, ifAdmitted<admitX87, storeStatusWord>},
    Row{ZYDIS_MNEMONIC_FNCLEX, ifAdmitted<admitX87, clearExceptions>},
    Row{ZYDIS_MNEMONIC_FNINIT, ifAdmitted<admitX87, initialise>},
    Row{ZYDIS_MNEMONIC_FENI8087_NOP, ifAdmitted<admitX87, obsolete>},
    Row{ZYDIS_MNEMONIC_FDISI8087_NOP, ifAdmitted<admitX87, obsolete>},
    Row{ZYDIS_MNEMONIC_FSETPM287_NOP, ifAdmitted<admitX87, obsolete>},
};

}  // namespace

bool admitX87(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    return admit(t, true, mode.emulates == 0 && mode.taskSwitched == 0);
}

bool admitMmx(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    return admit(t, mode.emulates == 0, mode.taskSwitched == 0);
}

bool admitSse(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    const bool isVex = t.info().encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    const bool isDefined =
        isVex ? mode.allowsAvx != 0 && t.mode().usesDescriptors() : mode.emulates == 0 && mode.allowsSse != 0;
    return admit(t, isDefined, mode.taskSwitched == 0, isVex ? Cause::AvxDisabled : Cause::SseDisabled);
}

bool admitXsave(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    return admit(t, mode.allowsXsave != 0, mode.taskSwitched == 0, Cause::AvxDisabled);
}

// With CR0.NE clear, the error is ignored, as when IGNNE# is asserted.
void waitForX87(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    if (mode.x87Unmasked != 0 && mode.reportsX87Errors != 0) {
        t.raiseIf(pendingX87Exceptions(t), Exception::X87Error);
    }
}

Flags flagsOfOrder(Translator& t, Value order) {
    constexpr auto kEqual = static_cast<u32>(ir::Order::Equal);
    const Value clear = t.boolean(false);
    return {.cf = t.icmp(Predicate::Slt, order, kEqual),
            .pf = t.icmp(Predicate::Overflow, order, kEqual),
            .af = clear,
            .zf = t.icmp(Predicate::Ne, t.bitAnd(order, kEqual | static_cast<u32>(ir::Order::Unordered)), 0),
            .sf = clear,
            .of = clear};
}

Value toGuestOrder(Translator& t, Value irFlags) {
    Value flags = t.constant(I32, 0);
    for (const FlagMove& move : kFlagMoves) {
        flags = t.bitOr(flags, t.rotr(t.bitAnd(irFlags, move.irFlags), move.rotation));
    }
    return flags;
}

Value toIrOrder(Translator& t, Value guestFlags) {
    Value flags = t.constant(I32, 0);
    for (const FlagMove& move : kFlagMoves) {
        flags = t.bitOr(flags, t.bitAnd(t.rotr(guestFlags, (32 - move.rotation) % 32), move.irFlags));
    }
    return flags;
}

Rows floatControlRows() { return kRows; }

}  // namespace glassbox::x86
