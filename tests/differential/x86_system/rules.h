#pragma once

#include <string_view>

#include "tests/differential/x86_system/dispute.h"

namespace glassbox::x86::system_fuzz {

// A way in which Bochs departs from the manual, or in which the manual allows both results.
struct Rule {
    std::string_view name;
    std::string_view section;  // Of the Intel SDM, in volume 3 unless it names an instruction.
    std::string_view reason;
    bool (*applies)(const Dispute&);
    // Changes Bochs's outcome in the one respect that the rule explains; all else must still agree. It is
    // null if the two CPUs go separate ways, so that the case is set aside.
    void (*amend)(const Dispute&) = nullptr;
};

// Those that amend come first.
std::span<const Rule> rules();

}  // namespace glassbox::x86::system_fuzz
