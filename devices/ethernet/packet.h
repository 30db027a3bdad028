#pragma once

#include <optional>

#include "devices/bytes.h"

// What network cards understand of the IP packets in their frames.
namespace glassbox::devices::ethernet {

// RFC 1071.
u16 folded(u64 sum);
u16 onesSum(std::span<const u8> bytes);

// An IP packet whose header and contents lie wholly within its frame.
struct Packet {
    static constexpr u8 kTcp = 6, kUdp = 17;

    std::span<const u8> header, contents;
    std::size_t offset;  // Of the header, in the frame.
    bool isIpv6;
    u8 protocol;  // Zero in a fragment, and if the contents are too short for TCP's or UDP's header.

    // With `takesAll`, the packet reaches to the end of the frame, whatever its header says.
    static std::optional<Packet> find(std::span<const u8> frame, bool takesAll = false);

    bool isTcpOrUdp() const { return protocol == kTcp || protocol == kUdp; }
    // The source's and then the destination's.
    std::span<const u8> addresses() const { return isIpv6 ? header.subspan(8, 32) : header.subspan(12, 8); }
    // Within the contents.
    unsigned checksumOffset() const { return protocol == kTcp ? 16 : 6; }
    u16 pseudoHeaderSum(std::size_t length) const { return folded(onesSum(addresses()) + protocol + length); }
    bool isHeaderSound() const { return isIpv6 || onesSum(header) == 0xffff; }
    // For TCP and UDP.
    bool areContentsSound() const;
};

}  // namespace glassbox::devices::ethernet
