#pragma once

#include "devices/bytes.h"

namespace glassbox::devices::vga {

// The size that a display card tells the guest its monitor has.
struct Resolution {
    static constexpr u32 kSmallest = 16, kLargest = 4095;

    u32 width = 1280, height = 800;  // As in QEMU.
};

// The 128 bytes of VESA's E-EDID 1.4, for a monitor that prefers that size and takes the usual others too.
Bytes edidFor(Resolution preferred);

}  // namespace glassbox::devices::vga
