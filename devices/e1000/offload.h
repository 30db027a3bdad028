#pragma once

#include <array>

#include "devices/bytes.h"

// What the card does to a packet on the driver's behalf. Offsets outside the packet make it do nothing.
namespace glassbox::devices::e1000 {

using Descriptor = std::array<u8, 16>;

// Stores at `field` the Internet checksum of the bytes from `first` to `last`, or to the end if that is 0.
void insertChecksum(std::span<u8> frame, unsigned first, unsigned field, unsigned last);

// A TCP/IP context descriptor (3.3.6), with the POPTS of a packet that uses it.
struct Offload {
    const Descriptor& context;
    u8 options;

    void insertChecksums(std::span<u8> frame) const;
    // 3.5: the frames into which a packet is cut.
    std::size_t segmentCount(std::size_t packetBytes) const;
    Bytes segment(std::span<const u8> packet, std::size_t index) const;
};

}  // namespace glassbox::devices::e1000
