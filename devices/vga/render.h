#pragma once

#include <span>

#include "devices/vga/vga_state.h"
#include "emu/io/display.h"

namespace glassbox::devices::vga {

// `frameNumber` decides what blinks.
emu::Picture capture(const Registers& registers, std::span<const u8> memory, u64 frameNumber);
// What a screen shows while it has no mode.
emu::Picture blankPicture();

}  // namespace glassbox::devices::vga
