#pragma once

#include <vector>

#include "cpu/arm/a32/row.h"

namespace glassbox::arm::a32 {

// The rows of one family of instructions.
struct Tables {
    Rows arm;     // With VFP, Advanced SIMD and the coprocessors, whose Thumb forms the decoder rewrites.
    Rows wide;    // 32-bit Thumb, with the first halfword on top.
    Rows narrow;  // 16-bit Thumb.
};

Tables dataProcessingTables();
Tables multiplyTables();
Tables bitTables();
Tables saturatingTables();
Tables loadStoreTables();
Tables multipleTables();
Tables exclusiveTables();
Tables branchTables();

}  // namespace glassbox::arm::a32
