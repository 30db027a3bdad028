#pragma once

#include "ir/integers.h"

namespace glassbox {

// 2^64 divided by the golden ratio. Its multiples spread evenly over the high bits (Knuth, TAOCP 6.4).
inline constexpr u64 kGoldenRatio = 0x9e37'79b9'7f4a'7c15;

// Folds one more value into a hash.
constexpr u64 mixedWith(u64 hash, u64 value) { return hash * kGoldenRatio ^ value; }

// Each bit of the value affects each of the result. It is the last stage of SplitMix64.
constexpr u64 scrambled(u64 value) {
    value = (value ^ value >> 30) * 0xbf58'476d'1ce4'e5b9;
    value = (value ^ value >> 27) * 0x94d0'49bb'1331'11eb;
    return value ^ value >> 31;
}

// An index into a table of 2^bits entries.
constexpr u64 hashedIndex(u64 value, unsigned bits) { return value * kGoldenRatio >> (64 - bits); }

}  // namespace glassbox
