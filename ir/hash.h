#pragma once

#include "ir/integers.h"

namespace glassbox {

// 2^64 divided by the golden ratio. Its multiples spread evenly over the high bits (Knuth, TAOCP 6.4).
inline constexpr u64 kGoldenRatio = 0x9e37'79b9'7f4a'7c15;

// Folds one more value into a hash.
constexpr u64 mixedWith(u64 hash, u64 value) { return hash * kGoldenRatio ^ value; }

// An index into a table of 2^bits entries.
constexpr u64 hashedIndex(u64 value, unsigned bits) { return value * kGoldenRatio >> (64 - bits); }

}  // namespace glassbox
