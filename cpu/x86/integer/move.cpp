// Moves, conversions and hints.

#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/special_moves.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

void copy(Translator& t) { t.write(0, t.read(1)); }

void move(Translator& t) {
    switch (t.info().opcode_map << 8 | t.info().opcode) {
        case 0x08c: return moveFromSegment(t);
        case 0x08e: return moveToSegment(t);
        case 0x120: return moveFromControlRegister(t);
        case 0x121: return moveFromDebugRegister(t);
        case 0x122: return moveToControlRegister(t);
        case 0x123: return moveToDebugRegister(t);
        default: return copy(t);
    }
}

void zeroExtend(Translator& t) { t.write(0, t.zext(t.sizeOf(0), t.read(1))); }

// A 16-bit MOVSXD reads only 16 bits.
void signExtend(Translator& t) {
    t.write(0, t.sext(t.sizeOf(0), t.read(1, t.sizeOf(0) == I16 && t.sizeOf(1) == I32 ? I16 : t.sizeOf(1))));
}

void extendAccumulator(Translator& t) {
    const Type type = t.operandSize();
    t.setGpr(Rax, t.sext(type, t.gpr(Rax, ir::intType(type.bits() / 2))));
}

void spreadSign(Translator& t) {
    const Type type = t.operandSize();
    t.setGpr(Rdx, t.ashr(t.gpr(Rax, type), type.bits() - 1));
}

void loadAddress(Translator& t) { t.write(0, t.resize(t.sizeOf(0), t.address(1).offset)); }

void giveUpTurn(X86Cpu& cpu) { cpu.yieldTurn(); }

constexpr ir::Helper kGiveUpTurn{"give_up_turn", asHelper<giveUpTurn>, {}, {}, false, true};

void exchange(Translator& t) {
    const unsigned first = t.isMemory(1) ? 1 : 0;
    const Value a = t.readForUpdate(first), b = t.read(1 - first);
    t.write(first, b);
    t.write(1 - first, a);
    // One that changes nothing has found a lock taken, and simple kernels spin on that with no PAUSE.
    if (t.isMemory(first) && t.flow().hasSiblings()) {
        const Value isSpinning = t.icmp(ir::Predicate::Eq, a, b);
        const u32 skip = t.flow().skipUnless(isSpinning);
        t.invoke(kGiveUpTurn);
        t.flow().endSkip(skip);
        t.flow().leaveIf(isSpinning);
    }
}

// A 16-bit operand becomes 0.
void swapBytes(Translator& t) {
    t.write(0, t.sizeOf(0) == I16 ? t.constant(I16, 0) : t.apply(Op::ByteSwap, t.read(0)));
}

void moveSwapped(Translator& t) {
    const Type type = t.operandSize();
    const Value swapped = t.apply(Op::ByteSwap, t.zext(type == I64 ? I64 : I32, t.read(1)));
    t.write(0, t.trunc(type, t.lshr(swapped, type == I16 ? 16 : 0)));
}

void lookUpByte(Translator& t) {
    const Value index = t.zext(t.addressSize(), t.gpr(Rax, I8));
    t.setGpr(Rax, t.load(I8, {t.dataSegment(), t.add(t.gpr(Rbx, t.addressSize()), index)}));
}

// The source is read, and a 32-bit destination is widened, whatever the condition.
void moveIf(Translator& t) {
    const Value source = t.read(1);
    const Value old = t.read(0);
    t.write(0, t.select(t.condition(t.info().opcode), source, old));
}

void setIf(Translator& t) { t.write(0, t.zext(I8, t.condition(t.info().opcode))); }

void checkBounds(Translator& t) {
    const Type type = t.operandSize();
    const Value index = t.read(0);
    const Value lower = t.load(type, t.address(1));
    const Value upper = t.load(type, t.displaced(t.address(1), type.bytes()));
    const Value isBelow = t.icmp(Predicate::Slt, index, lower);
    t.raiseIf(t.bitOr(isBelow, t.icmp(Predicate::Sgt, index, upper)), Exception::BoundRange);
}

// There are no caches, but it faults as a load does.
void flushLine(Translator& t) { t.read(0, I8); }

void doNothing(Translator&) {}
void fence(Translator& t) { t.fence(); }

void prefetch(Translator& t) {
    if (t.isMemory(0)) {
        t.prefetch(t.uncheckedLinear(t.address(0)));
    }
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_MOV, move},
    Row{ZYDIS_MNEMONIC_MOVNTI, copy},
    Row{ZYDIS_MNEMONIC_MOVZX, zeroExtend},
    Row{ZYDIS_MNEMONIC_MOVSX, signExtend},
    Row{ZYDIS_MNEMONIC_MOVSXD, signExtend},
    Row{ZYDIS_MNEMONIC_CBW, extendAccumulator},
    Row{ZYDIS_MNEMONIC_CWDE, extendAccumulator},
    Row{ZYDIS_MNEMONIC_CDQE, extendAccumulator},
    Row{ZYDIS_MNEMONIC_CWD, spreadSign},
    Row{ZYDIS_MNEMONIC_CDQ, spreadSign},
    Row{ZYDIS_MNEMONIC_CQO, spreadSign},
    Row{ZYDIS_MNEMONIC_LEA, loadAddress},
    Row{ZYDIS_MNEMONIC_XCHG, exchange},
    Row{ZYDIS_MNEMONIC_BSWAP, swapBytes},
    Row{ZYDIS_MNEMONIC_MOVBE, moveSwapped},
    Row{ZYDIS_MNEMONIC_XLAT, lookUpByte},
    Row{ZYDIS_MNEMONIC_BOUND, checkBounds},
    Row{ZYDIS_MNEMONIC_CLFLUSH, flushLine},
    Row{ZYDIS_MNEMONIC_CLFLUSHOPT, flushLine},
    Row{ZYDIS_MNEMONIC_CLWB, flushLine},
    Row{ZYDIS_MNEMONIC_NOP, doNothing},
    Row{ZYDIS_MNEMONIC_LFENCE, fence},
    Row{ZYDIS_MNEMONIC_MFENCE, fence},
    Row{ZYDIS_MNEMONIC_SFENCE, fence},
    Row{ZYDIS_MNEMONIC_PREFETCH, prefetch},
    Row{ZYDIS_MNEMONIC_PREFETCHW, prefetch},
    Row{ZYDIS_MNEMONIC_PREFETCHWT1, prefetch},
    Row{ZYDIS_MNEMONIC_PREFETCHNTA, prefetch},
    Row{ZYDIS_MNEMONIC_PREFETCHT0, prefetch},
    Row{ZYDIS_MNEMONIC_PREFETCHT1, prefetch},
    Row{ZYDIS_MNEMONIC_PREFETCHT2, prefetch},
    Row{ZYDIS_MNEMONIC_CMOVO, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNO, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVB, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNB, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVZ, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNZ, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVBE, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNBE, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVS, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNS, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVP, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNP, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVL, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNL, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVLE, moveIf},
    Row{ZYDIS_MNEMONIC_CMOVNLE, moveIf},
    Row{ZYDIS_MNEMONIC_SETO, setIf},
    Row{ZYDIS_MNEMONIC_SETNO, setIf},
    Row{ZYDIS_MNEMONIC_SETB, setIf},
    Row{ZYDIS_MNEMONIC_SETNB, setIf},
    Row{ZYDIS_MNEMONIC_SETZ, setIf},
    Row{ZYDIS_MNEMONIC_SETNZ, setIf},
    Row{ZYDIS_MNEMONIC_SETBE, setIf},
    Row{ZYDIS_MNEMONIC_SETNBE, setIf},
    Row{ZYDIS_MNEMONIC_SETS, setIf},
    Row{ZYDIS_MNEMONIC_SETNS, setIf},
    Row{ZYDIS_MNEMONIC_SETP, setIf},
    Row{ZYDIS_MNEMONIC_SETNP, setIf},
    Row{ZYDIS_MNEMONIC_SETL, setIf},
    Row{ZYDIS_MNEMONIC_SETNL, setIf},
    Row{ZYDIS_MNEMONIC_SETLE, setIf},
    Row{ZYDIS_MNEMONIC_SETNLE, setIf},
};

}  // namespace

Rows moveRows() { return kRows; }

}  // namespace glassbox::x86
