#include "devices/ethernet/packet.h"

#include "devices/ethernet/frame.h"

namespace glassbox::devices::ethernet {

namespace {
constexpr u16 kIpv4Type = 0x0800, kIpv6Type = 0x86dd, kFragmentBits = 0x3fff;
constexpr std::size_t kIpv4HeaderBytes = 20, kIpv6HeaderBytes = 40, kTcpHeaderBytes = 20, kUdpHeaderBytes = 8;
}  // namespace

u16 folded(u64 sum) {
    while (sum > 0xffff) {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return sum;
}

u16 onesSum(std::span<const u8> bytes) {
    u64 sum = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        sum += at % 2 == 0 ? bytes[at] << 8 : bytes[at];
    }
    return folded(sum);
}

// RFC 791, 3.1, and RFC 8200, 3.
std::optional<Packet> Packet::find(std::span<const u8> frame, bool takesAll) {
    const std::size_t offset = kHeaderBytes + (hasTag(frame) ? kTagBytes : 0);
    const u64 type = bigEndian(frame, offset - 2, 2);
    if (frame.size() < offset + kIpv4HeaderBytes || (type != kIpv4Type && type != kIpv6Type)) {
        return std::nullopt;
    }
    const std::span rest = frame.subspan(offset);
    const bool isIpv6 = type == kIpv6Type;
    const std::size_t headerBytes = isIpv6 ? kIpv6HeaderBytes : 4 * bitField(rest[0], 0, 4);
    const std::size_t stated = isIpv6 ? headerBytes + bigEndian(rest, 4, 2) : bigEndian(rest, 2, 2);
    const std::size_t bytes = takesAll ? rest.size() : stated;
    if (headerBytes < kIpv4HeaderBytes || bytes < headerBytes || bytes > rest.size()) {
        return std::nullopt;
    }
    const u8 protocol = rest[isIpv6 ? 6 : 9];
    const bool isFragment = !isIpv6 && (bigEndian(rest, 6, 2) & kFragmentBits) != 0;
    const bool isShort = bytes - headerBytes < (protocol == kTcp ? kTcpHeaderBytes : kUdpHeaderBytes);
    return Packet{rest.first(headerBytes), rest.subspan(headerBytes, bytes - headerBytes), offset, isIpv6,
                  isFragment || isShort ? u8{0} : protocol};
}

bool Packet::areContentsSound() const {
    const bool hasNone = protocol == kUdp && !isIpv6 && bigEndian(contents, checksumOffset(), 2) == 0;
    return hasNone || folded(pseudoHeaderSum(contents.size()) + onesSum(contents)) == 0xffff;
}

}  // namespace glassbox::devices::ethernet
