#pragma once

#include "emu/base/notify.h"
#include "emu/host/fat/volume.h"

namespace glassbox::emu::fat {

// Formats the volume and copies the folder into it. It tells of what it leaves out. Throws InputError with
// the cause alone, or std::system_error if the volume cannot be written.
void buildVolume(Volume& volume, const std::string& folder, const Notify& notify);

}  // namespace glassbox::emu::fat
