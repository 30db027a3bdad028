#pragma once

#include <string>

#include "tests/differential/x86_system/case.h"

namespace glassbox::x86::system_fuzz {

// By the names of Cpu::registers().
std::vector<std::pair<std::string, u64>> namedRegisters(const Registers& registers);
// The word at an aligned address, at the start of the case or after those changes.
u64 wordAt(const Case& c, u32 address, std::span<const Change> changes = {});
std::vector<u32> differingWords(const Case& c, const Outcome& first, const Outcome& second);

std::string describe(const Case& c, bool withMemory);
std::string describe(std::span<const emu::ExceptionRecord> events);
// A line for each register and word that differs.
std::string describeDifference(const Case& c, const Outcome& expected, const Outcome& found);

}  // namespace glassbox::x86::system_fuzz
