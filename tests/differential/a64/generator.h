#pragma once

#include <random>

#include "cpu/arm/a64/row.h"
#include "cpu/arm/syndrome.h"
#include "tests/differential/a64/machine.h"

namespace glassbox::test::fuzz {

// Draws instructions and states, leaning towards the edges.
class Generator {
public:
    Generator(u64 seed, std::string_view model);

    u64 below(u64 limit) { return random_() % limit; }
    u32 wordOf(const arm::a64::Row& row);
    // Most accesses are aimed at the data, and some of them at the ends of its pages.
    Case caseFor(std::vector<u32> code);
    // Finds how far the case runs: out of its code, or through the instruction that raises an exception.
    void measure(Case& c);
    bool isUndefined(u32 word);

private:
    static constexpr std::size_t kPoolSize = 1 << 14;

    u64 integer(unsigned bits);
    u64 general();
    u64 floating(unsigned bits);
    arm::VectorRegister vector();
    Snapshot state();
    bool raised(arm::ExceptionClass kind) const;
    void aimAtData(Case& c);

    std::mt19937_64 random_;
    Subject scout_;
    std::array<u8, kDataBytes> data_{};
    std::vector<u64> integers_ = std::vector<u64>(kPoolSize);
    std::vector<arm::VectorRegister> vectors_{kPoolSize};
};

}  // namespace glassbox::test::fuzz
