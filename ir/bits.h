#pragma once

#include <array>

#include "ir/integers.h"

namespace glassbox::ir {

// The bit pattern of a value of any type: lane 0 lowest, and zeros above the type's size.
struct Bits {
    std::array<u64, 4> words{};

    constexpr Bits() = default;
    constexpr explicit Bits(u64 low, u64 high = 0) : words{low, high, 0, 0} {}
    static constexpr Bits of(u128 value) {
        return Bits{static_cast<u64>(value), static_cast<u64>(value >> 64)};
    }

    constexpr u64 low() const { return words[0]; }
    constexpr u128 low128() const { return u128{words[1]} << 64 | words[0]; }

    // Lanes of at most 64 bits.
    constexpr u64 lane(unsigned bits, unsigned index) const {
        return bitField(words[index * bits / 64], index * bits % 64, bits);
    }
    constexpr void setLane(unsigned bits, unsigned index, u64 value) {
        u64& word = words[index * bits / 64];
        const unsigned shift = index * bits % 64;
        word = (word & ~(lowMask(bits) << shift)) | (value & lowMask(bits)) << shift;
    }

    constexpr Bits truncated(unsigned bits) const {
        Bits result;
        for (unsigned word = 0; word * 64 < bits; ++word) {
            result.words[word] = words[word] & lowMask(bits - word * 64);
        }
        return result;
    }

    constexpr bool operator==(const Bits&) const = default;
};

}  // namespace glassbox::ir
