#pragma once

#include "emu/base/notify.h"
#include "emu/host/side_image.h"

// Disks that are in no image: a folder as fat:DIR, and one that holds nothing as null-co://. Only the command
// line may name a folder so, which is why openImage() takes these paths for files like any other.
namespace glassbox::emu {

// The size may follow it.
inline constexpr std::string_view kNullDiskPath = "null-co://";

bool isMadeUp(std::string_view path);
// A folder's volume is a copy of `saved`, if that is given. Throws InputError.
OpenImage openMadeUp(std::string_view role, const DiskSpec& spec, const Notify& notify,
                     Disk* saved = nullptr);

}  // namespace glassbox::emu
