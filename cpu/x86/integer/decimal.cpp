// Binary-coded decimal. The flags that the manual leaves undefined are those of a TEST of AL.

#include "cpu/x86/integer/status.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

Value amountIf(Translator& t, Value condition, Type type, u64 amount) {
    return t.bitAnd(t.sext(type, condition), amount);
}

Value lowDigitOverflows(Translator& t) {
    const Value isTooBig = t.icmp(Predicate::Ugt, t.bitAnd(t.gpr(Rax, I8), 0xf), 9);
    return t.bitOr(isTooBig, t.get(slot::Af));
}

// DAA with Add, and DAS with Sub.
template <Op kOp>
void adjustPacked(Translator& t) {
    const Value al = t.gpr(Rax, I8);
    const Value low = lowDigitOverflows(t);
    const Value isTooBig = t.icmp(Predicate::Ugt, al, 0x99);
    const Value high = t.bitOr(isTooBig, t.get(slot::Cf));
    const Value lowAmount = amountIf(t, low, I8, 0x06);
    const Value result = t.apply(kOp, al, t.bitOr(lowAmount, amountIf(t, high, I8, 0x60)));
    Flags flags = logicFlags(t, result);
    flags.af = low;
    flags.cf = kOp == Op::Sub ? t.bitOr(high, t.icmp(Predicate::Ult, al, lowAmount)) : high;
    t.setGpr(Rax, result);
    t.setFlags(flags);
}

// AAA with Add, and AAS with Sub.
template <Op kOp>
void adjustUnpacked(Translator& t) {
    const Value overflows = lowDigitOverflows(t);
    const Value amount = amountIf(t, overflows, I16, 0x106);
    const Value result = t.bitAnd(t.apply(kOp, t.gpr(Rax, I16), amount), 0xff0f);
    Flags flags = logicFlags(t, t.trunc(I8, result));
    flags.af = flags.cf = overflows;
    t.setGpr(Rax, result);
    t.setFlags(flags);
}

void setDigits(Translator& t, Value high, Value low) {
    t.setGpr(Rax, t.bitOr(t.zext(I16, low), t.shl(t.zext(I16, high), 8)));
    t.setFlags(logicFlags(t, low));
}

void splitDigits(Translator& t) {
    if (t.require(t.immediate(0) != 0, Exception::DivideError)) {
        const Value al = t.gpr(Rax, I8);
        const Value base = t.read(0, I8);
        const Value high = t.apply(Op::UDiv, al, base);
        setDigits(t, high, t.sub(al, t.mul(high, base)));
    }
}

void joinDigits(Translator& t) {
    const Value base = t.read(0, I8);
    const Value tens = t.mul(t.ah(), base);
    const Value number = t.add(t.gpr(Rax, I8), tens);
    setDigits(t, t.constant(I8, 0), number);
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_DAA, adjustPacked<Op::Add>},
    Row{ZYDIS_MNEMONIC_DAS, adjustPacked<Op::Sub>},
    Row{ZYDIS_MNEMONIC_AAA, adjustUnpacked<Op::Add>},
    Row{ZYDIS_MNEMONIC_AAS, adjustUnpacked<Op::Sub>},
    Row{ZYDIS_MNEMONIC_AAM, splitDigits},
    Row{ZYDIS_MNEMONIC_AAD, joinDigits},
};

}  // namespace

Rows decimalRows() { return kRows; }

}  // namespace glassbox::x86
