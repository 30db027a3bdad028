#pragma once

#include <memory>

#include "emu/host/network_spec.h"
#include "emu/host/peer.h"
#include "emu/io/network.h"

namespace glassbox::emu {

// The host's end of a card's cable. It lives in the host's time, and is no part of the machine.
class HostNetwork : public Peer, public FrameSink {
protected:
    // How much may wait for a card before more is fetched.
    static constexpr std::size_t kMostWaitingBytes = 256 << 10;
    static constexpr std::size_t kShortestFrame = 60, kLongestFrame = 0xffff;
};

// A network that passes frames on as they are: to another emulator through a socket, or to the host's kernel
// through a tap. Sending never waits, and what the far end cannot take is lost. Throws InputError.
std::unique_ptr<HostNetwork> openWire(const WireSpec& spec, Channel channel);

}  // namespace glassbox::emu
