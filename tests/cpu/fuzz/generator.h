#pragma once

#include <random>

#include "cpu/arm/a64/row.h"
#include "tests/cpu/fuzz/machine.h"

namespace glassbox::test::fuzz {

// Draws instructions and states, leaning towards the edges.
class Generator {
public:
    Generator(u64 seed, std::string_view model);

    u64 below(u64 limit) { return random_() % limit; }
    u32 wordOf(const arm::a64::Row& row);
    // A case that runs as far as the code goes without an abort. It may end on an undefined instruction.
    Case caseFor(std::vector<u32> code);
    bool isUndefined(u32 word);

private:
    u64 integer(unsigned bits);
    u64 floating(unsigned bits);
    arm::VectorRegister vector();
    Snapshot state();
    // Runs the case, and returns how many steps pass before its first exception.
    unsigned cleanSteps(const Case& c);
    void aimAtData(Case& c);

    std::mt19937_64 random_;
    Subject scout_;
    std::vector<u8> data_;
};

}  // namespace glassbox::test::fuzz
