#pragma once

#include "tests/differential/campaign.h"

namespace glassbox::test {

// For a64-system and a32-system. It prints its findings, and returns the number of cases that mismatch.
u64 fuzzArmSystem(const Settings& settings);

}  // namespace glassbox::test
