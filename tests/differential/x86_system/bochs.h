#pragma once

#include <span>

#include "tests/differential/x86_system/case.h"

namespace glassbox::x86::system_fuzz {

inline constexpr unsigned kMostCasesInABatch = 4000;

struct OracleReport {
    std::vector<Outcome> outcomes;
    std::string log;  // Bochs says there why it raises each exception.
};

// Now and then Bochs runs the code of an earlier case. A careful run prevents that, takes three times as
// long, and has a log.
enum class Pace : u8 { Quick, Careful };

// Runs the cases in one Bochs process. Throws if Bochs is missing or fails.
OracleReport runOnBochs(std::span<const Case> cases, Pace pace);

}  // namespace glassbox::x86::system_fuzz
