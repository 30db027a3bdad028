// The x87's loads, stores and stack operations.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/x87_stack.h"

namespace glassbox::x86 {
namespace {

using ir::extended::Format, ir::extended::Function;

constexpr unsigned kDecimalDigits = 18;
constexpr u64 kLargestDecimal = 999'999'999'999'999'999;
constexpr u64 kTopBit = u64{1} << 63;

Value loadTenBytes(X87Stack& s) {
    const Address address = s.address();
    s.t.linear(address, ir::F80.bytes(), false);
    const Value low = s.t.load(I64, address);
    return s.join(low, s.zext(I64, s.t.load(I16, s.t.displaced(address, 8))));
}

// A fault must not leave half of it written.
void storeTenBytes(X87Stack& s, Value value) {
    const Address address = s.address();
    const Address upper = s.t.displaced(address, 8);
    s.t.linear(address, ir::F80.bytes(), true, s.proceeds());
    s.t.load(I16, upper, {.forWrite = true, .condition = s.proceeds()});
    s.t.store(address, s.extractLane(value, 0), {.condition = s.proceeds()});
    s.t.store(upper, s.signAndExponent(value), {.condition = s.proceeds()});
}

// Even an unmasked denormal operand is loaded.
void finishLoad(X87Stack& s, Value value) {
    s.makeRoom();
    s.decide(ir::kInvalid);
    s.push(value);
}

void load(X87Stack& s, Numbers numbers) {
    if (!s.hasMemoryOperand()) {
        return finishLoad(s, s.fetch(s.namedRegister()));
    }
    const Format format = s.memoryFormat(numbers);
    finishLoad(s, format == Format::Extended ? loadTenBytes(s)
                                             : s.compute({Function::Load, format}, s.loadOperand()));
}

// `significand` is cut short if it is inexact.
struct Constant {
    u16 exponent;
    u64 significand;
    bool isInexact = false;
    bool nearestIsAbove = false;
};
constexpr Constant kZero{0, 0}, kOne{0x3fff, kTopBit}, kPi{0x4000, 0xc90fdaa22168c234, true, true},
    kLog2Of10{0x4000, 0xd49a784bcd1b8afe, true, false}, kLog2OfE{0x3fff, 0xb8aa3b295c17f0bb, true, true},
    kLog10Of2{0x3ffd, 0x9a209a84fbcff798, true, true}, kLnOf2{0x3ffe, 0xb17217f7d1cf79ab, true, true};

void loadConstant(X87Stack& s, Constant constant) {
    Value value = s.number(constant.exponent, constant.significand);
    if (constant.isInexact) {
        // Nearest and Up are the even modes.
        const Value rounding =
            s.bitAnd(s.lshr(s.get(slot::X87Control), fcw::kRoundingShift), constant.nearestIsAbove ? 1 : 3);
        const auto upward =
            static_cast<u64>(constant.nearestIsAbove ? ir::Rounding::NearestEven : ir::Rounding::Up);
        const Value goesUp = s.icmp(Predicate::Eq, rounding, upward);
        value = s.select(goesUp, s.number(constant.exponent, constant.significand + 1), value);
    }
    finishLoad(s, value);
}

void storeConverted(X87Stack& s, Value value, Format format) {
    const Value result = s.compute({Function::Store, format}, value);
    const unsigned bits = bitsOf(format);
    const Type lanes = isInteger(format) ? ir::intType(bits, 128 / bits) : ir::floatType(bits, 128 / bits);
    s.decide(ir::kInvalid | ir::kOverflow | ir::kUnderflow);
    s.t.store(s.address(), s.extractLane(s.bitcast(lanes, result), 0), {.condition = s.proceeds()});
}

void store(X87Stack& s, Numbers numbers, unsigned pops) {
    const Format format = s.hasMemoryOperand() ? s.memoryFormat(numbers) : Format::Extended;
    if (format == Format::Extended) {
        const Value value = s.fetch(0);
        s.decide();
        s.hasMemoryOperand() ? storeTenBytes(s, value) : s.set(s.namedRegister(), value);
    } else {
        storeConverted(s, s.operand(0), format);
    }
    s.pop(pops);
}

// The alias of FSTP at D9 D8, which only pops an empty register.
void storeUnchecked(X87Stack& s) {
    s.copyIfFilled(s.namedRegister());
    s.pop();
}

void storeTruncated(X87Stack& s) {
    s.roundTowardZero();
    store(s, Numbers::Integers, 1);
}

void loadDecimal(X87Stack& s) {
    const Value packed = loadTenBytes(s);
    const std::array words{s.extractLane(packed, 0), s.extractLane(packed, 1)};
    Value magnitude = s.constant(I64, 0);
    for (unsigned digit = kDecimalDigits; digit-- > 0;) {
        const Value tens = s.mul(magnitude, s.constant(I64, 10));
        magnitude = s.add(tens, s.bitAnd(s.lshr(words[digit / 16], digit % 16 * 4), 0xf));
    }
    const Value value = s.compute({Function::Load, Format::Int64}, s.splat(2, magnitude));
    finishLoad(s, s.bitOr(value, s.bitAnd(packed, s.signBit())));
}

void storeDecimal(X87Stack& s) {
    const Value value = s.operand(0);
    Value rest = s.apply(Op::Abs, s.extractLane(s.compute({Function::Store, Format::Int64}, value), 0));
    const Value isInvalid = s.icmp(Predicate::Ugt, rest, kLargestDecimal);
    const Value ten = s.constant(I64, 10);
    std::array words{s.constant(I64, 0), s.bitAnd(s.extractLane(value, 1), 0x8000)};
    for (unsigned digit = 0; digit < kDecimalDigits; ++digit) {
        const Value tens = s.apply(Op::UDiv, rest, ten);
        words[digit / 16] = s.bitOr(words[digit / 16], s.shl(s.sub(rest, s.mul(tens, ten)), digit % 16 * 4));
        rest = tens;
    }
    const Value packed = s.join(words[0], words[1]);
    s.setReport(s.select(isInvalid, s.constant(I32, ir::kInvalid), s.report()));
    s.decide();
    storeTenBytes(s, s.select(isInvalid, s.indefinite(), packed));
    s.pop();
}

void exchange(X87Stack& s) {
    const Value first = s.fetch(0);
    const Value second = s.fetch(s.namedRegister());
    s.decide();
    s.set(0, second);
    s.set(s.namedRegister(), first);
}

// `code` is that of the like CMOVcc.
void moveIf(X87Stack& s, unsigned code) {
    const Value old = s.fetch(0);
    const Value other = s.fetch(s.namedRegister());
    const Value chosen = s.select(s.t.condition(code), other, old);
    s.decide();
    s.set(0, s.select(s.underflows(), s.indefinite(), chosen));
    s.keepC1UnlessFault();
}

void freeRegister(X87Stack& s, unsigned pops) {
    s.free(s.namedRegister());
    s.pop(pops);
}

void rotate(X87Stack& s, int step) { s.rotate(step); }

void doNothing(X87Stack& s) { s.keepC1UnlessFault(); }

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_FLD, x87<load, Numbers::Floats>},
    Row{ZYDIS_MNEMONIC_FILD, x87<load, Numbers::Integers>},
    Row{ZYDIS_MNEMONIC_FBLD, x87<loadDecimal>},
    Row{ZYDIS_MNEMONIC_FLDZ, x87<loadConstant, kZero>},
    Row{ZYDIS_MNEMONIC_FLD1, x87<loadConstant, kOne>},
    Row{ZYDIS_MNEMONIC_FLDPI, x87<loadConstant, kPi>},
    Row{ZYDIS_MNEMONIC_FLDL2T, x87<loadConstant, kLog2Of10>},
    Row{ZYDIS_MNEMONIC_FLDL2E, x87<loadConstant, kLog2OfE>},
    Row{ZYDIS_MNEMONIC_FLDLG2, x87<loadConstant, kLog10Of2>},
    Row{ZYDIS_MNEMONIC_FLDLN2, x87<loadConstant, kLnOf2>},
    Row{ZYDIS_MNEMONIC_FST, x87<store, Numbers::Floats, 0>},
    Row{ZYDIS_MNEMONIC_FSTP, x87<store, Numbers::Floats, 1>},
    Row{ZYDIS_MNEMONIC_FSTPNCE, x87<storeUnchecked>},
    Row{ZYDIS_MNEMONIC_FIST, x87<store, Numbers::Integers, 0>},
    Row{ZYDIS_MNEMONIC_FISTP, x87<store, Numbers::Integers, 1>},
    Row{ZYDIS_MNEMONIC_FISTTP, x87<storeTruncated>},
    Row{ZYDIS_MNEMONIC_FBSTP, x87<storeDecimal>},
    Row{ZYDIS_MNEMONIC_FXCH, x87<exchange>},
    Row{ZYDIS_MNEMONIC_FCMOVB, x87<moveIf, 0x2>},
    Row{ZYDIS_MNEMONIC_FCMOVNB, x87<moveIf, 0x3>},
    Row{ZYDIS_MNEMONIC_FCMOVE, x87<moveIf, 0x4>},
    Row{ZYDIS_MNEMONIC_FCMOVNE, x87<moveIf, 0x5>},
    Row{ZYDIS_MNEMONIC_FCMOVBE, x87<moveIf, 0x6>},
    Row{ZYDIS_MNEMONIC_FCMOVNBE, x87<moveIf, 0x7>},
    Row{ZYDIS_MNEMONIC_FCMOVU, x87<moveIf, 0xa>},
    Row{ZYDIS_MNEMONIC_FCMOVNU, x87<moveIf, 0xb>},
    Row{ZYDIS_MNEMONIC_FFREE, x87<freeRegister, 0>},
    Row{ZYDIS_MNEMONIC_FFREEP, x87<freeRegister, 1>},
    Row{ZYDIS_MNEMONIC_FINCSTP, x87<rotate, 1>},
    Row{ZYDIS_MNEMONIC_FDECSTP, x87<rotate, -1>},
    Row{ZYDIS_MNEMONIC_FNOP, x87<doNothing>},
};

}  // namespace

Rows x87MoveRows() { return kRows; }

}  // namespace glassbox::x86
