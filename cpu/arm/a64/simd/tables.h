#pragma once

#include <vector>

#include "cpu/arm/a64/row.h"

namespace glassbox::arm::a64 {

// The tables of FP, Advanced SIMD and crypto data processing. The decoder does their FP access check.
std::vector<Rows> simdTables();

}  // namespace glassbox::arm::a64
