#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "ir/integers.h"

namespace glassbox::ir {

// The values of a rounding operand. Any other value means NearestEven.
enum class Rounding : u8 { NearestEven, Down, Up, TowardZero, NearestAway, ToOdd };

// The sticky flags: IEEE 754's five in its order, and two for a subnormal operand that was used or flushed.
inline constexpr u32 kInvalid = 1, kDivideByZero = 2, kOverflow = 4, kUnderflow = 8, kInexact = 16,
                     kSubnormal = 32, kInputFlushed = 128;

// Which of several NaN operands becomes the result.
enum class NanChoice : u16 {
    // The first signalling one, else the first; an addend comes first, and 0 * inf outranks a quiet one.
    SignalingFirst,
    First,
    LargestPayload,
};

// Whether tiny results become zero, and what that raises beside underflow. Wrap is IEEE 754-1985's trapped
// underflow: even an exact result raises it, and is scaled up by three quarters of the exponent range.
enum class Flush : u16 { Never, Exactly, Inexactly, Wrap };

// The significand to which f80 results are rounded.
enum class Precision : u16 { Full, Double, Single };

// All that IEEE 754 leaves open, and the usual departures from it.
struct FloatPolicy {
    NanChoice nanChoice : 2 = NanChoice::SignalingFirst;
    u16 onlyDefaultNan : 1 = 0;
    u16 negativeDefaultNan : 1 = 0;
    u16 tinyBeforeRounding : 1 = 0;
    u16 flushInputs : 1 = 0;
    Flush flushResults : 2 = Flush::Never;
    Precision precision : 2 = Precision::Full;
    u16 finiteHalf : 1 = 0;        // f16 spends its top exponent on numbers. For fpext and fptrunc.
    u16 signalingCompare : 1 = 0;  // A comparison finds quiet NaNs invalid too.
    u16 reportsSubnormal : 1 = 0;  // Unless the op meets a NaN, is invalid or divides by zero.
    u16 leastWhenInvalid : 1 = 0;  // An invalid fptosi gives the least integer.
    u16 wrapsOverflow : 1 = 0;     // The counterpart of Flush::Wrap.
    u16 reserved : 1 = 0;

    u16 packed() const { return std::bit_cast<u16>(*this); }
    static FloatPolicy unpack(u16 aux) { return std::bit_cast<FloatPolicy>(aux); }
};

// How two floats compare, as forder gives it. Subtracting Equal from one of these as an i32 borrows only
// for Less and overflows only for Unordered, so a guest's flags are those of an integer comparison.
enum class Order : u32 { Less = 0, Equal = 1, Greater = 2, Unordered = 0x8000'0000 };

// The orders for which an fcmp holds, as a set.
inline constexpr u32 kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8;
inline constexpr std::array<std::string_view, 4> kRelationNames{"lt", "eq", "gt", "uno"};

constexpr u32 relationOf(Order order) {
    return order == Order::Unordered ? kUnordered : 1U << static_cast<u32>(order);
}

// The words for what differs from the default policy.
std::vector<std::string_view> describe(FloatPolicy policy);
// Empty if there is no such word, or the policy has decided that matter already.
std::optional<FloatPolicy> amend(FloatPolicy policy, std::string_view word);
// As "lt|eq".
std::string describeRelations(u32 relations);

}  // namespace glassbox::ir
