#pragma once

#include <span>

#include "devices/vga/vga_state.h"
#include "emu/io/display.h"

namespace glassbox::devices::vga {

// `frameNumber` decides what blinks.
emu::Picture capture(const Registers& registers, std::span<const u8> memory, u64 frameNumber);

}  // namespace glassbox::devices::vga
