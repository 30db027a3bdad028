#pragma once

#include "frontend/conform/single_step/instruction.h"

// How the old chips differ from the CPU that we emulate. A rule sees the test, and never our result.
namespace glassbox::conform::single_step {

std::string_view nameOf(Chip chip);
// The rule under which the test is skipped, or nothing.
std::string skipRule(const Instruction& instruction);
// The bits of a register's final value that the chip and a modern CPU both define. For FLAGS,
// `publishedFlags` is the suite's own mask.
u32 comparedBits(const Instruction& instruction, Register id, u16 publishedFlags);

}  // namespace glassbox::conform::single_step
