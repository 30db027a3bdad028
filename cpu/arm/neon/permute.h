#pragma once

#include <span>

#include "cpu/arm/neon/lanes.h"

// Moves of lanes within and between vectors.
namespace glassbox::arm::neon {

// As floats, lanes that only move stay out of the host's general registers.
constexpr Type movable(Type type) {
    return type.laneBits() < 32 ? type : ir::floatType(type.laneBits(), type.lanes());
}

// Each gives the lower (part 0) or the upper vector of the permuted pair.
using Permutation = Value (*)(Lanes&, Value x, Value y, unsigned part);
Value unzip(Lanes& b, Value x, Value y, unsigned part);
Value zip(Lanes& b, Value x, Value y, unsigned part);
Value transpose(Lanes& b, Value x, Value y, unsigned part);

template <unsigned kContainerBits>
Value reverseWithin(Lanes& b, Value x) {
    const unsigned last = kContainerBits / b.laneBits(x) - 1;
    return b.gather(x, x, [=](unsigned lane) { return lane ^ last; });
}

using Vectors = std::array<Value, 4>;

// The bytes that `indexes` pick from the first `length` vectors of `table`, all of one type. An index past
// their end gives that byte of `otherwise`, or without one zero.
Value lookUp(Lanes& b, const Vectors& table, unsigned length, Value indexes, Value otherwise);

// `count` vectors of `bytes` each, which memory holds with their elements interleaved.
struct Interleaving {
    unsigned count, bytes, elementBytes;

    // Turns memory order into register order for a load, and the reverse for a store. The lanes are bytes.
    Vectors reorder(ir::Builder& b, Vectors sources, bool isLoad) const;

private:
    unsigned memoryPosition(unsigned registerPosition) const;
    Value pickFromPair(ir::Builder& b, const Vectors& sources, unsigned first,
                       std::span<const u8> wanted) const;
};

}  // namespace glassbox::arm::neon
