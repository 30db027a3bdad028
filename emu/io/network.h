#pragma once

#include "emu/io/input_queue.h"

namespace glassbox::emu {

inline constexpr unsigned kMostNetworks = 4;

using MacAddress = std::array<u8, 6>;

// Where a network card's Ethernet frames go. They have no checksum at their end.
class FrameSink {
public:
    virtual ~FrameSink() = default;
    virtual void send(std::span<const u8> frame) = 0;
};

// A card's cable. Frames for it wait in the channel until it takes them.
struct NetworkLink {
    FrameSink* sink = nullptr;
    Channel channel = channel::kNetwork[0];
};

}  // namespace glassbox::emu
