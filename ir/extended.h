#pragma once

#include <array>
#include <string_view>

#include "ir/integers.h"

// The op fextended, for units that keep every number as an f80 and report on each operation by itself. Unlike
// the ops that raise sticky flags it is pure, so a guest can look at the outcome before it commits anything.
//
// A value lies in the low 80 bits of 128. The result has a report in the 16 above them, which operands
// ignore. Of two NaNs the larger payload wins, the default NaN is negative, and tininess is detected after
// rounding.
namespace glassbox::ir::extended {

enum class Function : u8 {
    // These read `b` in the task's format.
    Load,  // b
    Add,
    Subtract,
    SubtractFrom,  // b - a
    Multiply,
    Divide,
    DivideInto,  // b / a
    Compare,     // Gives an Order. Quiet NaNs are invalid too.
    CompareQuietly,
    Store,  // `a` in the task's format. An invalid integer is the least one.
    SquareRoot,
    RoundToIntegral,
    Scale,  // a * 2^trunc(b)
    Exponent,
    Significand,
    // The quotient is cut, or rounded to nearest. If it would pass 64 bits, only its top 32 to 63 are taken
    // off.
    Modulus,
    Remainder,
    // Angles are reduced by pi rounded to 66 bits. From 2^63 on, the result is `a` and is incomplete.
    Sine,
    Cosine,
    Tangent,
    Angle,        // Of the point (a, b).
    Exp2Minus1,   // For `a` from -1 to 1; beyond that, `a`.
    Log2,         // b * log2(a)
    Log2OnePlus,  // b * log2(1 + a)
};
inline constexpr std::array<std::string_view, 24> kFunctionNames{
    "load",         "add",   "sub",  "subfrom", "mul",   "div",    "divinto",     "compare",
    "comparequiet", "store", "sqrt", "round",   "scale", "logb",   "significand", "mod",
    "rem",          "sin",   "cos",  "tan",     "angle", "exp2m1", "log2",        "log2p1"};

enum class Format : u8 { Extended, Single, Double, Int16, Int32, Int64 };
inline constexpr std::array<std::string_view, 6> kFormatNames{"f80", "f32", "f64", "i16", "i32", "i64"};

constexpr bool isInteger(Format format) { return format >= Format::Int16; }
constexpr unsigned bitsOf(Format format) {
    constexpr std::array<u8, kFormatNames.size()> kBits{80, 32, 64, 16, 32, 64};
    return kBits[static_cast<unsigned>(format)];
}

struct Task {
    Function function;
    Format format = Format::Extended;

    constexpr u16 packed() const { return static_cast<u16>(function) | static_cast<u16>(format) << 8; }
    static constexpr Task unpack(u16 aux) {
        return {static_cast<Function>(aux & 0xff), static_cast<Format>(aux >> 8)};
    }
    constexpr bool isValid() const {
        return static_cast<unsigned>(function) < kFunctionNames.size() &&
               static_cast<unsigned>(format) < (function <= Function::Store ? kFormatNames.size() : 1);
    }
};

// The third operand has a precision in bits 0 and 1, one of the first four Roundings in bits 2 and 3, and
// these.
inline constexpr u32 kWrapOverflow = 0x10, kWrapUnderflow = 0x20;
// Only the four basic operations and the square root heed it.
constexpr int precisionOf(u32 control) { return (control & 1) != 0 ? 64 : ((control & 2) != 0 ? 53 : 24); }
constexpr unsigned roundingOf(u32 control) { return bitField(control, 2, 2); }

// A report has the flags of float_policy.h, and these.
inline constexpr unsigned kReportShift = 80;
inline constexpr u32 kRoundedAway = 0x100;      // Rounding increased the magnitude.
inline constexpr u32 kIncomplete = 0x200;       // The operand is not fully reduced.
inline constexpr unsigned kQuotientShift = 10;  // The low three bits of a remainder's quotient.

u128 compute(Task task, u128 a, u128 b, u32 control);
// The same, with no help from a shortcut.
u128 computeInFull(Task task, u128 a, u128 b, u32 control);

// Handles zeros and normal numbers, and otherwise gives kDeclined.
using Shortcut = u128 (*)(u64 aLow, u64 aHigh, u64 bLow, u64 bHigh, u32 control);
inline constexpr u128 kDeclined = u128{1} << 127;
// Null if the task has none.
Shortcut shortcutFor(Task task);

}  // namespace glassbox::ir::extended
