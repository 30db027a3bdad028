// Multiplication and division.

#include "cpu/x86/integer/status.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

// The halves of a number that is twice as wide as the operands.
struct Halves {
    Value low;
    Value high;
};

Value widen(Translator& t, Value value, bool isSigned) {
    return isSigned ? t.sext(I64, value) : t.zext(I64, value);
}

Halves product(Translator& t, Value a, Value b, bool isSigned) {
    const Type type = t.typeOf(a);
    if (type == I64) {
        const Value low = t.mul(a, b);
        return {low, t.apply(isSigned ? Op::SMulHigh : Op::UMulHigh, a, b)};
    }
    const Value wideA = widen(t, a, isSigned);
    const Value whole = t.mul(wideA, widen(t, b, isSigned));
    return {t.trunc(type, whole), t.trunc(type, t.lshr(whole, type.bits()))};
}

void setProductFlags(Translator& t, const Halves& halves, bool isSigned) {
    const Value extension =
        isSigned ? t.ashr(halves.low, t.typeOf(halves.low).bits() - 1) : t.constantLike(halves.low, 0);
    Flags flags = clearFlags(t);
    flags.cf = flags.of = t.icmp(Predicate::Ne, halves.high, extension);
    t.setFlags(flags);
}

// AH:AL, or rDX:rAX.
Halves accumulator(Translator& t, Type type) {
    return {t.gpr(Rax, type), type == I8 ? t.ah() : t.gpr(Rdx, type)};
}

void setAccumulator(Translator& t, const Halves& halves) {
    t.setGpr(Rax, halves.low);
    if (t.typeOf(halves.low) == I8) {
        t.setAh(halves.high);
    } else {
        t.setGpr(Rdx, halves.high);
    }
}

template <bool kSigned>
void multiplyAccumulator(Translator& t) {
    const Value factor = t.read(0);
    const Halves halves = product(t, t.gpr(Rax, t.typeOf(factor)), factor, kSigned);
    setAccumulator(t, halves);
    setProductFlags(t, halves, kSigned);
}

void multiplySigned(Translator& t) {
    const unsigned count = t.operandCount();
    if (count == 1) {
        return multiplyAccumulator<true>(t);
    }
    const Value a = t.read(count - 2);
    const Halves halves = product(t, a, t.read(count - 1), true);
    t.write(0, halves.low);
    setProductFlags(t, halves, true);
}

void multiplyWithoutFlags(Translator& t) {
    const Value factor = t.read(2);
    const Halves halves = product(t, t.gpr(Rdx, t.typeOf(factor)), factor, false);
    t.write(1, halves.low);
    t.write(0, halves.high);
}

Value joined(Translator& t, const Halves& halves, bool isSigned) {
    const Value high = t.shl(widen(t, halves.high, isSigned), t.typeOf(halves.low).bits());
    return t.bitOr(high, t.zext(I64, halves.low));
}

Value unsignedQuotient(Translator& t, const Halves& dividend, Value divisor) {
    t.raiseIf(t.icmp(Predicate::Uge, dividend.high, divisor), Exception::DivideError);
    const Type type = t.typeOf(divisor);
    if (type == I64) {
        return t.apply(Op::UDivWide, dividend.high, dividend.low, divisor);
    }
    const Value whole = joined(t, dividend, false);
    return t.trunc(type, t.apply(Op::UDiv, whole, t.zext(I64, divisor)));
}

// `sign` is 0, or all ones to negate.
Value negatedIf(Translator& t, Value sign, Value value) { return t.sub(t.bitXor(value, sign), sign); }

// Divides the magnitudes. A negative quotient may reach one further than a positive one.
Value signedQuotient64(Translator& t, const Halves& dividend, Value divisor) {
    const Value dividendSign = t.ashr(dividend.high, 63);
    const Value divisorSign = t.ashr(divisor, 63);
    const Value carry = t.bitAnd(t.zext(I64, t.isZero(dividend.low)), dividendSign);
    const Halves magnitude{negatedIf(t, dividendSign, dividend.low),
                           t.add(t.bitXor(dividend.high, dividendSign), carry)};
    const Value quotient = unsignedQuotient(t, magnitude, negatedIf(t, divisorSign, divisor));
    const Value sign = t.bitXor(dividendSign, divisorSign);
    t.raiseIf(t.icmp(Predicate::Ugt, quotient, t.sub(t.number(INT64_MAX), sign)), Exception::DivideError);
    return negatedIf(t, sign, quotient);
}

Value signedQuotient(Translator& t, const Halves& dividend, Value divisor) {
    const Type type = t.typeOf(divisor);
    if (type == I64) {
        return signedQuotient64(t, dividend, divisor);
    }
    t.raiseIf(t.isZero(divisor), Exception::DivideError);
    const Value whole = joined(t, dividend, true);
    const Value wide = t.apply(Op::SDiv, whole, t.sext(I64, divisor));
    const Value quotient = t.trunc(type, wide);
    t.raiseIf(t.icmp(Predicate::Ne, wide, t.sext(I64, quotient)), Exception::DivideError);
    return quotient;
}

template <Value (*kQuotient)(Translator&, const Halves&, Value)>
void divide(Translator& t) {
    const Value divisor = t.read(0);
    const Halves dividend = accumulator(t, t.typeOf(divisor));
    const Value quotient = kQuotient(t, dividend, divisor);
    setAccumulator(t, {quotient, t.sub(dividend.low, t.mul(quotient, divisor))});
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_MUL, multiplyAccumulator<false>}, Row{ZYDIS_MNEMONIC_IMUL, multiplySigned},
    Row{ZYDIS_MNEMONIC_MULX, multiplyWithoutFlags},      Row{ZYDIS_MNEMONIC_DIV, divide<unsignedQuotient>},
    Row{ZYDIS_MNEMONIC_IDIV, divide<signedQuotient>},
};

}  // namespace

Rows multiplyRows() { return kRows; }

}  // namespace glassbox::x86
