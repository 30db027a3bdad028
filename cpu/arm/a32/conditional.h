#pragma once

#include "cpu/arm/a32/row.h"

namespace glassbox::arm::a32 {

// Translates an instruction under a four-bit condition, and moves on through any IT block. A null row is an
// undefined instruction.
void translateIf(Translator& t, unsigned condition, const Row* row, u32 word);

}  // namespace glassbox::arm::a32
