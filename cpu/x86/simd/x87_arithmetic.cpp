// The x87's arithmetic, comparisons and transcendental functions.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/x87_stack.h"

namespace glassbox::x86 {
namespace {

using ir::extended::Function;
using enum Function;
using enum Numbers;

constexpr u32 kAllConditions = fsw::kC0 | fsw::kC2 | fsw::kC3;

Value bitsIf(X87Stack& s, Value condition, u32 bits) { return s.bitAnd(s.sext(I32, condition), bits); }
Value reports(X87Stack& s, u32 flag) { return s.t.bit(s.report(), std::countr_zero(flag)); }

Value ofRegisters(X87Stack& s, Function function, unsigned first, unsigned second) {
    const Value a = s.operand(first, second);
    return s.compute({function}, a, s.peek(second));
}

// Of ST(0) and the operand that the instruction names.
Value ofOperands(X87Stack& s, Function function, Numbers numbers) {
    if (!s.hasMemoryOperand()) {
        return ofRegisters(s, function, 0, s.namedRegister());
    }
    const Value b = s.loadOperand();
    return s.compute({function, s.memoryFormat(numbers)}, s.operand(0), b);
}

void arithmetic(X87Stack& s, Function function, Numbers numbers, unsigned pops) {
    const bool isReversed = !s.hasMemoryOperand() && bitSet(s.t.info().opcode, 2);
    const unsigned destination = isReversed ? s.namedRegister() : 0;
    const Value result =
        isReversed ? ofRegisters(s, function, destination, 0) : ofOperands(s, function, numbers);
    s.decide();
    s.set(destination, result);
    s.pop(pops);
}

void unary(X87Stack& s, Function function) {
    const Value result = s.compute({function}, s.operand(0));
    s.decide();
    s.set(0, result);
}

// Of ST(0) and ST(1). If it pops, the result replaces both.
void binary(X87Stack& s, Function function, unsigned pops) {
    const Value result = ofRegisters(s, function, 0, 1);
    s.decide();
    s.set(pops, result);
    s.pop(pops);
}

void changeSign(X87Stack& s, bool clears) {
    const Value value = s.fetch(0);
    const Value changed = clears ? s.bitAnd(value, s.bitNot(s.signBit())) : s.bitXor(value, s.signBit());
    s.decide();
    s.set(0, s.select(s.underflows(), s.indefinite(), changed));
}

Value isFinite(X87Stack& s, Value value) {
    return s.icmp(Predicate::Ne, s.bitAnd(s.signAndExponent(value), 0x7fff), 0x7fff);
}

// With no quotient, C0 and C3 stay as they are.
void remainder(X87Stack& s, Function function) {
    const Value result = ofRegisters(s, function, 0, 1);
    s.decide();
    s.set(0, result);
    const auto quotientBit = [&](unsigned bit) {
        return s.t.bit(s.report(), ir::extended::kQuotientShift + bit);
    };
    const Value upper = bitsIf(s, quotientBit(2), fsw::kC0);
    const Value quotient = s.bitOr(upper, bitsIf(s, quotientBit(1), fsw::kC3));
    const Value old = s.bitAnd(s.get(slot::X87Conditions), ~fsw::kC2);
    const Value kept = s.unlessCancelled(s.select(isFinite(s, result), quotient, old), old);
    s.setConditions(kAllConditions,
                    s.bitOr(kept, bitsIf(s, reports(s, ir::extended::kIncomplete), fsw::kC2)));
    s.setC1(quotientBit(0));
}

void noteIfOutOfRange(X87Stack& s) {
    const Value isOutOfRange = reports(s, ir::extended::kIncomplete);
    s.cancelIf(isOutOfRange);
    s.setConditions(fsw::kC2, bitsIf(s, isOutOfRange, fsw::kC2));
}

void circular(X87Stack& s, Function function) {
    unary(s, function);
    noteIfOutOfRange(s);
}

// The operand of an instruction that replaces it and pushes as well.
Value operandOfTwoResults(X87Stack& s) {
    const Value value = s.operand(0);
    const Value faults = s.makeRoom();
    return s.select(faults, s.unsupported(), value);
}

void replaceAndPush(X87Stack& s, Value replacement, Value pushed, bool isCircular) {
    s.decide();
    if (isCircular) {
        noteIfOutOfRange(s);
    }
    s.set(0, replacement);
    s.push(pushed);
}

void twoResults(X87Stack& s, Function first, Function second) {
    const Value value = operandOfTwoResults(s);
    const Value replacement = s.compute({first}, value);
    replaceAndPush(s, replacement, s.compute({second}, value), first == Sine);
}

// A tangent is finite unless it is a NaN, which is then pushed in place of the 1.
void tangent(X87Stack& s) {
    const Value result = s.compute({Tangent}, operandOfTwoResults(s));
    const Value isNumber = isFinite(s, result);
    replaceAndPush(s, result, s.select(isNumber, s.number(0x3fff, u64{1} << 63), result), true);
}

Flags flagsOf(X87Stack& s, Value comparison) {
    s.decide();
    return flagsOfOrder(s.t, s.extractLane(s.bitcast(ir::I32x4, comparison), 0));
}

// C0, C2 and C3 are where SAHF takes them for CF, PF and ZF.
void setConditionsFrom(X87Stack& s, Value comparison) {
    const Flags flags = flagsOf(s, comparison);
    Value conditions = bitsIf(s, flags.cf, fsw::kC0);
    conditions = s.bitOr(conditions, bitsIf(s, flags.pf, fsw::kC2));
    s.setConditions(kAllConditions, s.bitOr(conditions, bitsIf(s, flags.zf, fsw::kC3)));
}

void compare(X87Stack& s, Function function, Numbers numbers, unsigned pops) {
    setConditionsFrom(s, ofOperands(s, function, numbers));
    s.pop(pops);
}

void compareWithZero(X87Stack& s) {
    const Value value = s.operand(0);
    setConditionsFrom(s, s.compute({Compare}, value, s.number(0, 0)));
}

void compareToFlags(X87Stack& s, Function function, unsigned pops) {
    s.t.setFlags(flagsOf(s, ofOperands(s, function, Floats)));
    s.keepC1UnlessFault();
    s.pop(pops);
}

// Intel SDM vol. 2, table 3-42. Each case overrides those before it.
void examine(X87Stack& s) {
    const Value value = s.peek(0);
    const Value significand = s.extractLane(value, 0);
    const Value head = s.signAndExponent(value);
    const Value exponent = s.bitAnd(head, 0x7fff);
    Value kind = s.constant(I32, fsw::kC2);
    const auto unless = [&](Value condition, u32 conditions) {
        kind = s.select(condition, s.constant(I32, conditions), kind);
    };
    const Value isTop = s.icmp(Predicate::Eq, exponent, 0x7fff);
    const Value isBottom = s.icmp(Predicate::Eq, exponent, 0);
    unless(isTop, fsw::kC0);
    unless(s.bitAnd(isTop, s.icmp(Predicate::Eq, significand, u64{1} << 63)), fsw::kC0 | fsw::kC2);
    unless(s.icmp(Predicate::Sge, significand, 0), 0);
    unless(isBottom, fsw::kC3 | fsw::kC2);
    unless(s.bitAnd(isBottom, s.icmp(Predicate::Eq, significand, 0)), fsw::kC3);
    unless(s.isEmpty(0), fsw::kC3 | fsw::kC0);
    s.setConditions(kAllConditions, kind);
    s.setC1(s.icmp(Predicate::Slt, head, 0));
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_FADD, x87<arithmetic, Add, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FADDP, x87<arithmetic, Add, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FIADD, x87<arithmetic, Add, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FSUB, x87<arithmetic, Subtract, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FSUBP, x87<arithmetic, Subtract, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FISUB, x87<arithmetic, Subtract, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FSUBR, x87<arithmetic, SubtractFrom, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FSUBRP, x87<arithmetic, SubtractFrom, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FISUBR, x87<arithmetic, SubtractFrom, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FMUL, x87<arithmetic, Multiply, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FMULP, x87<arithmetic, Multiply, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FIMUL, x87<arithmetic, Multiply, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FDIV, x87<arithmetic, Divide, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FDIVP, x87<arithmetic, Divide, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FIDIV, x87<arithmetic, Divide, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FDIVR, x87<arithmetic, DivideInto, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FDIVRP, x87<arithmetic, DivideInto, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FIDIVR, x87<arithmetic, DivideInto, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FSQRT, x87<unary, SquareRoot>},
    Row{ZYDIS_MNEMONIC_FRNDINT, x87<unary, RoundToIntegral>},
    Row{ZYDIS_MNEMONIC_F2XM1, x87<unary, Exp2Minus1>},
    Row{ZYDIS_MNEMONIC_FSCALE, x87<binary, Scale, 0>},
    Row{ZYDIS_MNEMONIC_FPATAN, x87<binary, Angle, 1>},
    Row{ZYDIS_MNEMONIC_FYL2X, x87<binary, Log2, 1>},
    Row{ZYDIS_MNEMONIC_FYL2XP1, x87<binary, Log2OnePlus, 1>},
    Row{ZYDIS_MNEMONIC_FCHS, x87<changeSign, false>},
    Row{ZYDIS_MNEMONIC_FABS, x87<changeSign, true>},
    Row{ZYDIS_MNEMONIC_FPREM, x87<remainder, Modulus>},
    Row{ZYDIS_MNEMONIC_FPREM1, x87<remainder, Remainder>},
    Row{ZYDIS_MNEMONIC_FSIN, x87<circular, Sine>},
    Row{ZYDIS_MNEMONIC_FCOS, x87<circular, Cosine>},
    Row{ZYDIS_MNEMONIC_FSINCOS, x87<twoResults, Sine, Cosine>},
    Row{ZYDIS_MNEMONIC_FXTRACT, x87<twoResults, Exponent, Significand>},
    Row{ZYDIS_MNEMONIC_FPTAN, x87<tangent>},
    Row{ZYDIS_MNEMONIC_FCOM, x87<compare, Compare, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FCOMP, x87<compare, Compare, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FCOMPP, x87<compare, Compare, Floats, 2>},
    Row{ZYDIS_MNEMONIC_FICOM, x87<compare, Compare, Integers, 0>},
    Row{ZYDIS_MNEMONIC_FICOMP, x87<compare, Compare, Integers, 1>},
    Row{ZYDIS_MNEMONIC_FUCOM, x87<compare, CompareQuietly, Floats, 0>},
    Row{ZYDIS_MNEMONIC_FUCOMP, x87<compare, CompareQuietly, Floats, 1>},
    Row{ZYDIS_MNEMONIC_FUCOMPP, x87<compare, CompareQuietly, Floats, 2>},
    Row{ZYDIS_MNEMONIC_FTST, x87<compareWithZero>},
    Row{ZYDIS_MNEMONIC_FCOMI, x87<compareToFlags, Compare, 0>},
    Row{ZYDIS_MNEMONIC_FCOMIP, x87<compareToFlags, Compare, 1>},
    Row{ZYDIS_MNEMONIC_FUCOMI, x87<compareToFlags, CompareQuietly, 0>},
    Row{ZYDIS_MNEMONIC_FUCOMIP, x87<compareToFlags, CompareQuietly, 1>},
    Row{ZYDIS_MNEMONIC_FXAM, x87<examine>},
};

}  // namespace

Rows x87ArithmeticRows() { return kRows; }

}  // namespace glassbox::x86
