#pragma once

#include "devices/boards/pc/pc.h"

namespace glassbox::devices::pc {

inline constexpr u16 kBootSignature = 0xaa55;

struct Medium : DriveConfig {
    std::shared_ptr<emu::Disk> contents;  // Null in an empty drive.
};

// The board's own drives, in the order of their indices.
struct BootMedia {
    std::vector<Medium> ide, floppies, flash;
};

// Throws InputError for an image that cannot be used, and if SeaBIOS is to boot from the images and none of
// them is bootable.
BootMedia openMedia(const BoardConfig& config, const Chipset& chipset);

}  // namespace glassbox::devices::pc
