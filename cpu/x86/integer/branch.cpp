// Near jumps, calls and returns. A target that is outside CS, or not canonical, faults at the jump.

#include <utility>

#include "cpu/x86/integer/stack.h"
#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/far_transfer.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

bool isFar(const Translator& t) { return t.info().meta.branch_type == ZYDIS_BRANCH_TYPE_FAR; }

Value both(Translator& t, Value condition, Value other) {
    return condition ? t.bitAnd(condition, other) : other;
}

// Returns the linear address of `ip`, which has the operand size.
Value checkedTarget(Translator& t, Value ip, Value condition = {}) {
    const Value wide = t.zext(I64, ip);
    if (t.mode().is64Bit) {
        t.requireCanonical(wide);
    }
    if (t.isFlat(Cs)) {
        return wide;
    }
    const Value limit = t.get(slot::CsLimit);
    t.raiseIf(both(t, condition, t.icmp(Predicate::Ugt, t.zext(I32, ip), limit)),
              Exception::GeneralProtection, Cause::PastCodeLimit);
    return t.bitAnd(t.add(wide, t.get(slot::Base0 + Cs)), UINT32_MAX);
}

// The target of a jump: a distance from the instruction, or else an address.
struct Destination {
    i64 delta = 0;
    Value address;
    Value wrapped;  // With a distance: where it goes instead, in the rare case that the two differ.
};

Destination relativeDestination(Translator& t, Value condition = {}) {
    const auto displacement = static_cast<i64>(t.immediate(0));
    const i64 delta = t.length() + displacement;
    // A direct jump that does wrap at 4 GiB is never linked, so one that is likely to is computed.
    constexpr i64 kLikelyToWrap = 1 << 27;
    const bool isNarrow = t.operandSize() == I16;
    const bool mayWrap = isNarrow || (!t.mode().is64Bit && std::abs(delta) >= kLikelyToWrap);
    if (t.isFlat(Cs) && !mayWrap) {
        return {delta};
    }
    const auto exactTarget = [&] {
        return checkedTarget(t, t.trunc(t.operandSize(), t.nextIp(displacement)), condition);
    };
    if (mayWrap && (t.mode().is64Bit || std::abs(delta) >= i64{ir::kPageSize})) {
        return {.address = exactTarget()};
    }
    // A short jump hardly ever wraps or faults, so one comparison lets a loop stay within its region.
    const auto isUnusual = [&] {
        const Value limit = t.isFlat(Cs) ? t.constant(I32, UINT32_MAX) : t.get(slot::CsLimit);
        return t.icmp(Predicate::Ugt, t.trunc(I32, t.nextIp(displacement)),
                      isNarrow ? t.apply(ir::Op::UMin, limit, t.constant(I32, UINT16_MAX)) : limit);
    };
    Value target;
    t.flow().checkRarely(isUnusual, [&] { target = exactTarget(); });
    return {.delta = delta, .wrapped = mayWrap ? target : Value{}};
}

// The instruction has done all else.
void leaveIfWrapped(Translator& t, const Destination& destination, Value condition = {}) {
    if (destination.wrapped) {
        const Value differs = t.icmp(Predicate::Ne, destination.wrapped, t.flow().address(destination.delta));
        t.flow().leaveEarlyIf(both(t, condition, differs), destination.wrapped);
    }
}

void go(Translator& t, const Destination& destination, Value condition) {
    if (condition && t.mode().singleSteps) {
        stepOnlyIfTaken(t, condition);
    }
    leaveIfWrapped(t, destination, condition);
    if (!destination.address) {
        return condition ? t.flow().branch(condition, destination.delta) : t.flow().jump(destination.delta);
    }
    t.flow().jump(condition ? t.select(condition, destination.address, t.flow().address(t.length()))
                            : destination.address);
}

void jumpRelative(Translator& t, Value condition) { go(t, relativeDestination(t, condition), condition); }

void jump(Translator& t) {
    if (isFar(t)) {
        return jumpFar(t);
    }
    if (t.isImmediate(0)) {
        jumpRelative(t, {});
    } else {
        t.flow().jump(checkedTarget(t, t.read(0)));
    }
}

void jumpIf(Translator& t) { jumpRelative(t, t.condition(t.info().opcode)); }

void jumpIfCountIsZero(Translator& t) { jumpRelative(t, t.isZero(t.gpr(Rcx, t.addressSize()))); }

void loop(Translator& t) {
    const Value count = t.add(t.gpr(Rcx, t.addressSize()), -1);
    Value again = t.isNonzero(count);
    if (const ZydisMnemonic mnemonic = t.info().mnemonic; mnemonic != ZYDIS_MNEMONIC_LOOP) {
        const Value zero = t.get(slot::Zf);
        again = t.bitAnd(again, mnemonic == ZYDIS_MNEMONIC_LOOPE ? zero : t.bitNot(zero));
    }
    const Destination destination = relativeDestination(t, again);
    t.setGpr(Rcx, count);
    go(t, destination, again);
}

void call(Translator& t) {
    if (isFar(t)) {
        return callFar(t);
    }
    const Destination destination =
        t.isImmediate(0) ? relativeDestination(t) : Destination{.address = checkedTarget(t, t.read(0))};
    StackTop stack{t};
    stack.push(t.trunc(t.operandSize(), t.nextIp()));
    stack.commit();
    leaveIfWrapped(t, destination);
    if (destination.address) {
        t.flow().call(destination.address);
    } else {
        t.flow().call(destination.delta);
    }
}

void returnFromCall(Translator& t) {
    if (isFar(t)) {
        return returnFar(t);
    }
    StackTop stack{t};
    const Value target = checkedTarget(t, stack.pop(t.operandSize()));
    stack.move(t.operandCount() == 0 ? 0 : t.immediate(0));
    stack.commit();
    t.flow().returnTo(target);
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_JMP, jump},
    Row{ZYDIS_MNEMONIC_CALL, call},
    Row{ZYDIS_MNEMONIC_RET, returnFromCall},
    Row{ZYDIS_MNEMONIC_JCXZ, jumpIfCountIsZero},
    Row{ZYDIS_MNEMONIC_JECXZ, jumpIfCountIsZero},
    Row{ZYDIS_MNEMONIC_JRCXZ, jumpIfCountIsZero},
    Row{ZYDIS_MNEMONIC_LOOP, loop},
    Row{ZYDIS_MNEMONIC_LOOPE, loop},
    Row{ZYDIS_MNEMONIC_LOOPNE, loop},
    Row{ZYDIS_MNEMONIC_JO, jumpIf},
    Row{ZYDIS_MNEMONIC_JNO, jumpIf},
    Row{ZYDIS_MNEMONIC_JB, jumpIf},
    Row{ZYDIS_MNEMONIC_JNB, jumpIf},
    Row{ZYDIS_MNEMONIC_JZ, jumpIf},
    Row{ZYDIS_MNEMONIC_JNZ, jumpIf},
    Row{ZYDIS_MNEMONIC_JBE, jumpIf},
    Row{ZYDIS_MNEMONIC_JNBE, jumpIf},
    Row{ZYDIS_MNEMONIC_JS, jumpIf},
    Row{ZYDIS_MNEMONIC_JNS, jumpIf},
    Row{ZYDIS_MNEMONIC_JP, jumpIf},
    Row{ZYDIS_MNEMONIC_JNP, jumpIf},
    Row{ZYDIS_MNEMONIC_JL, jumpIf},
    Row{ZYDIS_MNEMONIC_JNL, jumpIf},
    Row{ZYDIS_MNEMONIC_JLE, jumpIf},
    Row{ZYDIS_MNEMONIC_JNLE, jumpIf},
};

}  // namespace

Rows branchRows() { return kRows; }

}  // namespace glassbox::x86
