#include "cpu/x86/row.h"

namespace glassbox::x86 {

std::vector<Rows> simdTables() { return {}; }

}  // namespace glassbox::x86
