#pragma once

#include <vector>

#include "cpu/arm/a64/row.h"

namespace glassbox::arm::a64 {

// The rows of every table.
Rows allRows();
// Null for a word that no row takes.
const Row* decode(u32 word);
// Translates any word, undefined ones too.
void translate(Translator& t, u32 word);

}  // namespace glassbox::arm::a64
