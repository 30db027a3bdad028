#pragma once

#include "tests/differential/arm/isa.h"
#include "tests/differential/arm/subject.h"

namespace glassbox::test::fuzz {

// Draws instructions and states, leaning towards the edges.
class Generator {
public:
    Generator(const Isa& isa, u64 seed, std::string_view model);

    Random& random() { return random_; }
    u32 wordOf(const Form& form);
    // Most accesses are aimed at the data, and some of them at the ends of its pages.
    Case caseFor(Code code);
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
    u64 below(u64 limit) { return random_.below(limit); }
    bool walk(Case& c);
    bool aimAtData(Case& c);

    const Isa& isa_;
    Random random_;
    Subject scout_;
    std::array<u8, kDataBytes> data_{};
    std::vector<u64> integers_ = std::vector<u64>(kPoolSize);
    std::vector<arm::VectorRegister> vectors_{kPoolSize};
};

}  // namespace glassbox::test::fuzz
