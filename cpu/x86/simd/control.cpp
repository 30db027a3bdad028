// Whether the units may run, and their control and status registers.
#include "cpu/x86/simd/control.h"

#include "cpu/x86/simd/tables.h"

namespace glassbox::x86 {
namespace {

using ir::stack::Action;

bool admit(Translator& t, bool isDefined, bool isAvailable, Cause ifUndefined = Cause::SseDisabled) {
    if (!isDefined || !isAvailable) {
        t.raise(isDefined ? Exception::DeviceNotAvailable : Exception::InvalidOpcode,
                isDefined ? Cause::Plain : ifUndefined);
    }
    return isDefined && isAvailable;
}

Value pendingX87Exceptions(Translator& t) {
    const Value flags = t.bitAnd(peekAtStack(t, I16, {Action::Status}), kAllExceptions);
    return t.isNonzero(t.bitAnd(flags, t.bitNot(peekAtStack(t, I16, {Action::Control}))));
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
        const Value flags = toWordOrder(t, t.get(slot::FloatFlags));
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
    const Value word = t.read(0, I16);
    const Value masks = t.bitAnd(word, kAllExceptions);
    if (simdModeOf(t).x87Unmasked != 0) {
        const Value mayEndError = pendingX87Exceptions(t);
        t.flow().leaveIf(t.bitOr(mayEndError, t.icmp(Predicate::Eq, masks, kAllExceptions)));
    } else {
        t.flow().leaveIf(t.icmp(Predicate::Ne, masks, kAllExceptions));
    }
    commandStack(t, {Action::SetControl}, word);
}

void storeControlWord(Translator& t) { t.write(0, peekAtStack(t, I16, {Action::Control})); }

void storeStatusWord(Translator& t) {
    Value word = peekAtStack(t, I16, {Action::Status});
    if (simdModeOf(t).x87Unmasked != 0) {
        word = t.bitOr(word, t.bitAnd(t.sext(I16, pendingX87Exceptions(t)), fsw::kSummaryAndBusy));
    }
    if (t.isMemory(0)) {
        t.write(0, word);
    } else {
        t.setGpr(Rax, word);
    }
}

void clearExceptions(Translator& t) {
    if (simdModeOf(t).x87Unmasked != 0) {
        t.flow().leaveIf(pendingX87Exceptions(t));  // FERR# may fall.
    }
    commandStack(t, {Action::ClearFlags});
}

void initialise(Translator& t) {
    commandStack(t, {Action::Reset});
    for (ir::SlotId id = slot::X87Ip; id <= slot::X87Opcode; ++id) {
        t.put(id, t.constant(t.region().layout->slots[id].type, 0));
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

Value commandStack(Translator& t, ir::stack::Command command, Value operand) {
    return t.emit(Op::FStack, I32, {operand ? operand : t.boolean(false)}, 0, command.packed());
}

Value peekAtStack(Translator& t, Type type, ir::stack::Command command, Value operand) {
    return t.emit(Op::FStackPeek, type, {operand ? operand : t.boolean(false)}, 0, command.packed());
}

void waitForX87(Translator& t) {
    const SimdMode mode = simdModeOf(t);
    if (mode.x87Unmasked == 0) {
        return;
    }
    const Value isPending = pendingX87Exceptions(t);
    if (mode.reportsX87Errors != 0) {
        t.raiseIf(isPending, Exception::X87Error);
    } else {
        t.trapIf(t.bitAnd(isPending, t.bitNot(t.get(slot::IgnoresX87Errors))), kX87Freeze);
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

Value toWordOrder(Translator& t, Value irFlags) {
    Value flags = t.constant(I32, 0);
    for (const ir::stack::FlagMove& move : ir::stack::kFlagMoves) {
        flags = t.bitOr(flags, t.rotr(t.bitAnd(irFlags, move.irFlags), move.rotation));
    }
    return flags;
}

Value toIrOrder(Translator& t, Value guestFlags) {
    Value flags = t.constant(I32, 0);
    for (const ir::stack::FlagMove& move : ir::stack::kFlagMoves) {
        flags = t.bitOr(flags, t.bitAnd(t.rotr(guestFlags, (32 - move.rotation) % 32), move.irFlags));
    }
    return flags;
}

Rows floatControlRows() { return kRows; }

}  // namespace glassbox::x86
