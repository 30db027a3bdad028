#pragma once

#include "devices/boards/kernel_file.h"

namespace glassbox::devices {

// Loads an executable's segments at their physical addresses. `entry` overrides the file's own.
LoadedKernel loadElf(KernelFile& kernel, const LoadArea& area, std::optional<u64> entry = std::nullopt);
// The contents of a note in the program headers.
std::optional<std::vector<u8>> findElfNote(const KernelFile& kernel, std::string_view owner, u32 type);

}  // namespace glassbox::devices
