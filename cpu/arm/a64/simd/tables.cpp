#include "cpu/arm/a64/simd/tables.h"

namespace glassbox::arm::a64 {

std::vector<Rows> simdTables() { return {}; }

}  // namespace glassbox::arm::a64
