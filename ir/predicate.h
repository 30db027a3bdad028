#pragma once

#include <array>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::ir {

// A question about a - b. Between them the predicates give every flag of a subtraction, so a guest's
// flags are plain comparisons. Each is followed by its opposite.
enum class Predicate : u8 {
    Eq,
    Ne,
    Ult,
    Uge,
    Ule,
    Ugt,
    Slt,
    Sge,
    Sle,
    Sgt,
    Negative,
    NotNegative,
    Overflow,
    NoOverflow,
    EvenParity,  // Of the low byte.
    OddParity,
    HalfBorrow,  // Out of bit 3.
    NoHalfBorrow,
};

inline constexpr std::array<std::string_view, 18> kPredicateNames{
    "eq",  "ne",  "ult",  "uge", "ule",  "ugt",  "slt", "sge",  "sle",
    "sgt", "neg", "nneg", "ovf", "novf", "even", "odd", "half", "nhalf"};

constexpr Predicate opposite(Predicate predicate) {
    return static_cast<Predicate>(static_cast<u8>(predicate) ^ 1);
}

constexpr bool holds(Predicate predicate, unsigned bits, u64 a, u64 b) {
    const bool less = signExtend(a, bits) < signExtend(b, bits);
    const bool negative = bitSet(a - b, bits - 1);
    const bool opposed = (static_cast<u8>(predicate) & 1) != 0;
    switch (opposed ? opposite(predicate) : predicate) {
        case Predicate::Eq: return (a == b) != opposed;
        case Predicate::Ult: return (a < b) != opposed;
        case Predicate::Ule: return (a <= b) != opposed;
        case Predicate::Slt: return less != opposed;
        case Predicate::Sle: return (less || a == b) != opposed;
        case Predicate::Negative: return negative != opposed;
        case Predicate::EvenParity: return (__builtin_parity(static_cast<u8>(a - b)) == 0) != opposed;
        case Predicate::HalfBorrow: return (a % 16 < b % 16) != opposed;
        default: return (less != negative) != opposed;
    }
}

}  // namespace glassbox::ir
