#pragma once

#include "devices/boards/board.h"

namespace glassbox::devices::pc {

inline constexpr u16 kBootSignature = 0xaa55;

struct Medium : DriveConfig {
    std::shared_ptr<emu::Disk> contents;  // Null in an empty CD-ROM drive.
};
using BootMedia = std::vector<Medium>;

// In the order of their indices. Throws InputError for an image that cannot be used, and if SeaBIOS is to
// boot from the images and none of them is bootable.
BootMedia openMedia(const BoardConfig& config);

}  // namespace glassbox::devices::pc
