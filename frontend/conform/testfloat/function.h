#pragma once

#include <memory>

#include "frontend/conform/input.h"
#include "frontend/conform/test.h"

// The output of Berkeley TestFloat's testfloat_gen.
namespace glassbox::conform::testfloat {

struct Format {
    std::string_view name;
    unsigned bits;
    unsigned fractionBits = 0;  // None for an integer.

    bool isFloat() const { return fractionBits != 0; }
    bool isUnsigned() const { return name.starts_with('u'); }
    bool operator==(const Format&) const = default;
};

enum class Operation : u8 {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Sqrt,
    MulAdd,
    RoundToInt,
    Convert,
    Equal,
    Less,
    LessOrEqual
};
enum class Rounding : u8 { NearestEven, Down, Up, TowardZero, NearestAway, Odd };

// What a file's name says of its lines.
struct Function {
    std::string name;
    Operation operation;
    unsigned operands;
    bool signals = false;  // For a comparison: on quiet NaNs too.
    Format from, to;
    Rounding rounding = Rounding::NearestEven;
    unsigned precision = 80;  // Of the x87.

    bool compares() const { return operation >= Operation::Equal; }
    // FRINTA and VRINTA never raise inexact.
    bool roundsQuietlyOnArm() const {
        return operation == Operation::RoundToInt && rounding == Rounding::NearestAway;
    }
};

enum Flag : u8 { Inexact = 1, Underflow = 2, Overflow = 4, DivideByZero = 8, Invalid = 16 };

struct Line {
    std::vector<ir::Bits> operands;
    ir::Bits result;
    std::optional<ir::Bits> resultMask;
    u8 flags;
    bool multipliesZeroByInfinityOntoQuietNan = false;
};

// Moves TestFloat's flags, from Inexact up, to these bits of a status register.
RegisterValue statusRegister(std::string name, u8 flags, const std::array<unsigned, 5>& bits);
// FPCR and FPSR, or FPSCR for both.
RegisterValue armControlRegister(std::string name, const Function& function);
RegisterValue armStatusRegister(std::string name, const Function& function, const Line& line);

// Each fills in the code and the states, or returns false if no instruction computes the function.
bool buildForX86(Test& test, const Function& function, const Line& line);
bool buildForA64(Test& test, const Function& function, const Line& line);
bool buildForAarch32(Test& test, const Function& function, const Line& line);

// From a name such as "f32_add-near_even.txt.gz".
std::optional<Function> functionOf(std::string_view fileName);
std::unique_ptr<Source> readLines(Input& input, const Function& function, const std::string& isa);

}  // namespace glassbox::conform::testfloat
