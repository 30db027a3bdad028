#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/bits.h"

namespace glassbox::conform {

inline constexpr std::array<std::string_view, 4> kIsas{"x86-64", "a64", "a32", "t32"};

using RegisterValues = std::map<std::string, ir::Bits>;

struct CaseState {
    RegisterValues registers;
    std::map<u64, std::vector<u8>> ram;  // Within the bare board's RAM.
    RegisterValues masks;
};

// One line of a case file. docs/command-line.md has the format.
struct Case {
    std::string name;
    std::string isa;
    std::string assembly;
    std::vector<u8> code;
    CaseState initial;
    CaseState expected;
};

// Throws InputError with the cause alone.
Case parseCase(std::string_view line);

}  // namespace glassbox::conform
