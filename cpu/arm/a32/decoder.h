#pragma once

#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {

// The rows of every family.
Tables allRows();
// Null for a word that no row takes. A 16-bit Thumb instruction has zeros above it.
const Row* decodeArm(u32 word);
const Row* decodeThumb(u32 word);
// The A32 word that stands for a Thumb VFP, Advanced SIMD or coprocessor instruction.
std::optional<u32> armFormOf(u32 thumbWord);

// Translates the instruction that the lifter is at, undefined ones too. Its length is t.length().
void translate(Translator& t);

}  // namespace glassbox::arm::a32
