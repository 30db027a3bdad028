#pragma once

#include "devices/boards/kernel_file.h"

namespace glassbox::devices {

// Loads an executable's segments at their physical addresses.
LoadedKernel loadElf(KernelFile& kernel, const LoadArea& area);

}  // namespace glassbox::devices
