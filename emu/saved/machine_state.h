#pragma once

#include "emu/machine/machine.h"
#include "emu/saved/archive.h"

namespace glassbox::emu {

// Between two instructions.
void saveMachine(ArchiveWriter& archive, Machine& machine);
// Into one that has been built in the same way, and need not have booted. Throws InputError.
void restoreMachine(const ArchiveReader& archive, Machine& machine);
// The record that holds all but RAM.
inline constexpr std::string_view kStateRecord = "state";

}  // namespace glassbox::emu
