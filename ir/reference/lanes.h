#pragma once

#include "ir/bits.h"
#include "ir/type.h"

namespace glassbox::ir {

// A lane of any width. Only scalars are wider than 64 bits.
constexpr u128 laneOf(const Bits& value, Type type, unsigned index) {
    return type.laneBits() > 64 ? value.low128() : value.lane(type.laneBits(), index);
}

constexpr i128 signedLaneOf(const Bits& value, Type type, unsigned index) {
    const unsigned spare = 128 - type.laneBits();
    return static_cast<i128>(laneOf(value, type, index) << spare) >> spare;
}

// The value whose lane `index` is `lane(index)`, cut to size.
template <typename Function>
constexpr Bits fromLanes(Type type, Function lane) {
    const unsigned bits = type.laneBits();
    Bits result;
    for (unsigned index = 0; index < type.lanes(); ++index) {
        const auto value = lane(index);
        if (bits > 64) {
            return Bits::of(value).truncated(bits);
        }
        result.words[index * bits / 64] |= (static_cast<u64>(value) & lowMask(bits)) << (index * bits % 64);
    }
    return result;
}

}  // namespace glassbox::ir
