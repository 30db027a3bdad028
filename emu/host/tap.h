#pragma once

#include "emu/host/datagram_sockets.h"
#include "emu/host/network_spec.h"

namespace glassbox::emu {

// Opens or makes the interface and runs the spec's first script. The second runs when the port is closed.
// Throws InputError.
std::unique_ptr<FramePort> openTap(const WireSpec& spec);

}  // namespace glassbox::emu
