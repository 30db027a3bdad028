#pragma once

#include "devices/boards/kernel_file.h"

namespace glassbox::devices {

// Loads a zImage, or raw A32 code, as Linux's Documentation/arm/booting.rst asks.
LoadedKernel loadZImage(KernelFile& kernel, const LoadArea& area);

}  // namespace glassbox::devices
