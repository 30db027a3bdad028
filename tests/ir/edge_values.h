#pragma once

#include <random>

#include "ir/bits.h"
#include "ir/type.h"

namespace glassbox::ir::test {

// Draws values that crowd around the places where arithmetic changes its behaviour.
class EdgeValues {
public:
    explicit EdgeValues(u64 seed) : random_(seed) {}

    unsigned below(unsigned bound) { return random_() % bound; }
    Bits next(Type type);

private:
    u128 pattern(unsigned bits);
    u128 nextFloat(Type type);

    std::mt19937_64 random_;
};

// The text of a value, for a failure's message.
std::string hex(const Bits& bits);

}  // namespace glassbox::ir::test
