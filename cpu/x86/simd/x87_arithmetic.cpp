// The x87's arithmetic, comparisons and transcendental functions.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/x87_stack.h"

namespace glassbox::x86 {
namespace {

using ir::extended::Function, ir::stack::Action, ir::stack::Command;
using enum Function;
using enum Numbers;

// The function that gives the same with its operands swapped.
Function mirrored(Function function) {
    switch (function) {
        case Subtract: return SubtractFrom;
        case SubtractFrom: return Subtract;
        case Divide: return DivideInto;
        case DivideInto: return Divide;
        default: return function;
    }
}

// Of ST(0) and the operand that the instruction names.
Value ofOperands(X87Stack& s, Action action, Function function, Numbers numbers, u8 pops) {
    const Command command = s.onOperand({.action = action, .function = function, .pops = pops}, numbers);
    return s.perform(command, s.loadOperand(command));
}

void arithmetic(X87Stack& s, Function function, Numbers numbers, u8 pops) {
    const bool isReversed = !s.hasMemoryOperand() && bitSet(s.t.info().opcode, 2);
    ofOperands(s, isReversed ? Action::ComputeInto : Action::Compute,
               isReversed ? mirrored(function) : function, numbers, pops);
}

void onTop(X87Stack& s, Action action, Function function) {
    s.perform(X87Stack::onRegister({action, function}, 0));
}

void unary(X87Stack& s, Function function) { onTop(s, Action::Compute, function); }

// Of ST(0) and ST(1). If it pops, the result replaces both.
void binary(X87Stack& s, Function function, u8 pops) {
    const Action action = pops != 0 ? Action::ComputeInto : Action::Compute;
    s.perform(X87Stack::onRegister({.action = action, .function = function, .pops = pops}, 1));
}

void compare(X87Stack& s, Function function, Numbers numbers, u8 pops) {
    ofOperands(s, Action::Compare, function, numbers, pops);
}

void compareWithZero(X87Stack& s) { s.perform({Action::Compare, Compare}); }

void compareToFlags(X87Stack& s, Function function, u8 pops) {
    s.t.setFlags(flagsOfOrder(s.t, ofOperands(s, Action::Order, function, Floats, pops)));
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
    Row{ZYDIS_MNEMONIC_FCHS, x87<onTop, Action::Negate, Load>},
    Row{ZYDIS_MNEMONIC_FABS, x87<onTop, Action::Absolute, Load>},
    Row{ZYDIS_MNEMONIC_FPREM, x87<binary, Modulus, 0>},
    Row{ZYDIS_MNEMONIC_FPREM1, x87<binary, Remainder, 0>},
    Row{ZYDIS_MNEMONIC_FSIN, x87<unary, Sine>},
    Row{ZYDIS_MNEMONIC_FCOS, x87<unary, Cosine>},
    Row{ZYDIS_MNEMONIC_FSINCOS, x87<onTop, Action::Split, Sine>},
    Row{ZYDIS_MNEMONIC_FXTRACT, x87<onTop, Action::Split, Exponent>},
    Row{ZYDIS_MNEMONIC_FPTAN, x87<onTop, Action::Split, Tangent>},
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
    Row{ZYDIS_MNEMONIC_FXAM, x87<onTop, Action::Examine, Load>},
};

}  // namespace

Rows x87ArithmeticRows() { return kRows; }

}  // namespace glassbox::x86
