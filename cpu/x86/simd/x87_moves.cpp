// The x87's loads, stores and stack operations.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/x87_stack.h"

namespace glassbox::x86 {
namespace {

using ir::extended::Format, ir::stack::Action, ir::stack::Command;

constexpr unsigned kDecimalDigits = 18;
constexpr u64 kLargestDecimal = 999'999'999'999'999'999;
constexpr u64 kTopBit = u64{1} << 63;
constexpr u64 kSignBit = 0x8000;  // In the top two bytes.

Value number(X87Stack& s, u16 signAndExponent, u64 significand) {
    return s.constant(ir::F80, ir::Bits{significand, signAndExponent});
}

void load(X87Stack& s, Numbers numbers) {
    const Command command = s.onOperand({Action::Push}, numbers);
    s.perform(command, s.loadOperand(command));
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
    Value value = number(s, constant.exponent, constant.significand);
    if (constant.isInexact) {
        // Nearest and Up are the even modes.
        const Value control = peekAtStack(s.t, I16, {Action::Control});
        const Value rounding =
            s.bitAnd(s.lshr(control, fcw::kRoundingShift), constant.nearestIsAbove ? 1 : 3);
        const auto upward =
            static_cast<u64>(constant.nearestIsAbove ? ir::Rounding::NearestEven : ir::Rounding::Up);
        const Value goesUp = s.icmp(Predicate::Eq, rounding, upward);
        value = s.select(goesUp, number(s, constant.exponent, constant.significand + 1), value);
    }
    s.perform({Action::Push}, value);
}

void store(X87Stack& s, Action action, Numbers numbers, u8 pops) {
    const Command command = s.onOperand({.action = action, .pops = pops}, numbers);
    if (s.hasMemoryOperand()) {
        s.store(command);
    } else {
        s.perform(command);
    }
}

void onNamedRegister(X87Stack& s, Action action, u8 pops) {
    s.perform(s.onOperand({.action = action, .pops = pops}));
}

void loadDecimal(X87Stack& s) {
    const Address address = s.address();
    s.t.linear(address, ir::F80.bytes(), false);
    const Value low = s.t.load(I64, address);
    const std::array words{low, s.zext(I64, s.t.load(I16, s.t.displaced(address, sizeof(u64))))};
    Value magnitude = s.constant(I64, 0);
    for (unsigned digit = kDecimalDigits; digit-- > 0;) {
        const Value tens = s.mul(magnitude, s.constant(I64, 10));
        magnitude = s.add(tens, s.bitAnd(s.lshr(words[digit / 16], digit % 16 * 4), 0xf));
    }
    const Value whole = s.splat(2, magnitude);
    const Value value = s.emit(Op::FExtended, ir::I64x2, {whole, whole, s.constant(I32, 0)},
                               ir::extended::Task{ir::extended::Function::Load, Format::Int64}.packed());
    s.perform({Action::Push}, s.bitOr(value, s.join(s.constant(I64, 0), s.bitAnd(words[1], kSignBit))));
}

void storeDecimal(X87Stack& s) {
    const Command asInteger{.action = Action::Store, .format = Format::Int64, .pops = 1};
    Value rest = s.apply(Op::Abs, peekAtStack(s.t, I64, asInteger));
    const Value isInvalid = s.icmp(Predicate::Ugt, rest, kLargestDecimal);
    const Value ten = s.constant(I64, 10);
    const Value head = s.extractLane(peekAtStack(s.t, ir::I64x2, {Action::Store}), 1);
    std::array words{s.constant(I64, 0), s.bitAnd(head, kSignBit)};
    for (unsigned digit = 0; digit < kDecimalDigits; ++digit) {
        const Value tens = s.apply(Op::UDiv, rest, ten);
        words[digit / 16] = s.bitOr(words[digit / 16], s.shl(s.sub(rest, s.mul(tens, ten)), digit % 16 * 4));
        rest = tens;
    }
    const Value indefinite = s.constant(ir::I64x2, ir::Bits{u64{3} << 62, UINT16_MAX});
    const Value packed = s.select(isInvalid, indefinite, s.join(words[0], words[1]));

    // A fault must not leave half of it written.
    const Value proceeds = s.proceeds(asInteger, isInvalid);
    s.checkTenBytes();
    s.t.store(s.address(), s.extractLane(packed, 0), {.condition = proceeds});
    s.t.store(s.t.displaced(s.address(), sizeof(u64)), s.trunc(I16, s.extractLane(packed, 1)),
              {.condition = proceeds});
    s.perform(asInteger, isInvalid);
}

// `code` is that of the like CMOVcc.
void moveIf(X87Stack& s, unsigned code) { s.perform(s.onOperand({Action::MoveIf}), s.t.condition(code)); }

void rotate(X87Stack& s, unsigned steps) { s.perform(X87Stack::onRegister({Action::Rotate}, steps)); }

void doNothing(X87Stack&) {}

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
    Row{ZYDIS_MNEMONIC_FST, x87<store, Action::Store, Numbers::Floats, 0>},
    Row{ZYDIS_MNEMONIC_FSTP, x87<store, Action::Store, Numbers::Floats, 1>},
    Row{ZYDIS_MNEMONIC_FSTPNCE, x87<onNamedRegister, Action::Copy, 1>},
    Row{ZYDIS_MNEMONIC_FIST, x87<store, Action::Store, Numbers::Integers, 0>},
    Row{ZYDIS_MNEMONIC_FISTP, x87<store, Action::Store, Numbers::Integers, 1>},
    Row{ZYDIS_MNEMONIC_FISTTP, x87<store, Action::Truncate, Numbers::Integers, 1>},
    Row{ZYDIS_MNEMONIC_FBSTP, x87<storeDecimal>},
    Row{ZYDIS_MNEMONIC_FXCH, x87<onNamedRegister, Action::Exchange, 0>},
    Row{ZYDIS_MNEMONIC_FCMOVB, x87<moveIf, 0x2>},
    Row{ZYDIS_MNEMONIC_FCMOVNB, x87<moveIf, 0x3>},
    Row{ZYDIS_MNEMONIC_FCMOVE, x87<moveIf, 0x4>},
    Row{ZYDIS_MNEMONIC_FCMOVNE, x87<moveIf, 0x5>},
    Row{ZYDIS_MNEMONIC_FCMOVBE, x87<moveIf, 0x6>},
    Row{ZYDIS_MNEMONIC_FCMOVNBE, x87<moveIf, 0x7>},
    Row{ZYDIS_MNEMONIC_FCMOVU, x87<moveIf, 0xa>},
    Row{ZYDIS_MNEMONIC_FCMOVNU, x87<moveIf, 0xb>},
    Row{ZYDIS_MNEMONIC_FFREE, x87<onNamedRegister, Action::Free, 0>},
    Row{ZYDIS_MNEMONIC_FFREEP, x87<onNamedRegister, Action::Free, 1>},
    Row{ZYDIS_MNEMONIC_FINCSTP, x87<rotate, 1>},
    Row{ZYDIS_MNEMONIC_FDECSTP, x87<rotate, kStackDepth - 1>},
    Row{ZYDIS_MNEMONIC_FNOP, x87<doNothing>},
};

}  // namespace

Rows x87MoveRows() { return kRows; }

}  // namespace glassbox::x86
