// ExpressController: what it adds to receiving (7.1).

#include "devices/e1000/express.h"
#include "devices/ethernet/packet.h"

namespace glassbox::devices::e1000 {

namespace {

using ethernet::Packet;

// Bits of RXCSUM and of RFCTL
constexpr unsigned kChecksIp = 8, kChecksTransport = 9, kReportsHash = 13, kIsExtended = 15;
// The status of an extended descriptor. A legacy one has the same low byte, and the top byte as its errors.
constexpr u32 kDone = 1, kEndsPacket = 2, kCheckedUdp = 0x10, kCheckedTransport = 0x20, kCheckedIp = 0x40;
constexpr u32 kBadTransport = 1 << 29, kBadIp = 1 << 30;

u32 checksOf(const Packet& packet, u32 control) {
    u32 status = 0;
    if (bitSet(control, kChecksIp) && !packet.isIpv6) {
        status |= kCheckedIp | (packet.isHeaderSound() ? 0 : kBadIp);
    }
    if (bitSet(control, kChecksTransport) && packet.isTcpOrUdp()) {
        status |= kCheckedTransport | (packet.protocol == Packet::kUdp ? kCheckedUdp : 0) |
                  (packet.areContentsSound() ? 0 : kBadTransport);
    }
    return status;
}

// 7.1.11.2. The kinds are numbered from 1, in the order of their bits in MRQC.
enum HashKind : u8 { kNoHash, kTcpInIpv4, kIpv4, kTcpInIpv6, kIpv6WithExtensions, kIpv6 };

HashKind hashKindOf(const Packet& packet, u32 spreading) {
    const auto isOn = [spreading](HashKind kind) { return bitSet(spreading, 15 + kind); };
    const HashKind withPorts = packet.isIpv6 ? kTcpInIpv6 : kTcpInIpv4;
    if (packet.protocol == Packet::kTcp && isOn(withPorts)) {
        return withPorts;
    }
    if (packet.isIpv6 && isOn(kIpv6WithExtensions)) {
        return kIpv6WithExtensions;
    }
    const HashKind plain = packet.isIpv6 ? kIpv6 : kIpv4;
    return isOn(plain) ? plain : kNoHash;
}

// Toeplitz's: each bit that is set adds the 32 bits of the key that start at its place.
u32 hashOf(std::span<const u8> input, std::span<const u32> keyWords) {
    Bytes key;
    for (const u32 word : keyWords) {
        key.le(4, word);
    }
    u32 hash = 0;
    for (std::size_t at = 0; at < input.size(); ++at) {
        const u64 window = bigEndian(key, at, 5);
        for (unsigned bit = 0; bit < 8; ++bit) {
            hash ^= bitSet(input[at], 7 - bit) ? window >> (8 - bit) : 0;
        }
    }
    return hash;
}

}  // namespace

void ExpressController::inspect(std::span<const u8> frame) {
    Extras& e = extras_;
    const std::optional<Packet> packet = Packet::find(frame);
    const bool spreads = bitField(e.spreading, 0, 2) == 1;
    const HashKind kind = packet && spreads ? hashKindOf(*packet, e.spreading) : kNoHash;
    e.heldChecks = packet ? checksOf(*packet, state_.receiveChecksums) : 0;
    e.heldHashKind = kind;
    e.heldHash = e.heldQueue = 0;
    if (packet && kind != kNoHash) {
        const std::size_t portBytes = kind == kTcpInIpv4 || kind == kTcpInIpv6 ? 4 : 0;
        e.heldHash =
            hashOf(Bytes{}.add(packet->addresses()).add(packet->contents.first(portBytes)), e.hashKey);
        const unsigned entry = e.heldHash % sizeof e.redirections;
        e.heldQueue = bitField(e.redirections[entry / 4], 8 * (entry % 4) + 7, 1);
    }
}

// RCTL.FLXBUF counts KiB.
std::size_t ExpressController::bufferBytes() const {
    const std::size_t flexible = bitField(state_.receiveControl, 27, 4) << 10;
    return flexible != 0 ? flexible : Controller::bufferBytes();
}

// 7.1.3 to 7.1.5. A descriptor for split packets takes two places in the ring and has four buffers, which are
// filled in turn with no regard for where the headers end.
void ExpressController::fillDescriptor(Ring& ring) {
    const bool isSplit = bitField(state_.receiveControl, 10, 2) == 1;
    const u64 place = ring.headAddress();
    Bytes descriptor(isSplit ? 2 * sizeof(Descriptor) : sizeof(Descriptor));
    dma_.read(place, descriptor);
    std::array<std::size_t, 4> lengths{};
    for (unsigned index = 0; index < (isSplit ? lengths.size() : 1); ++index) {
        const std::size_t room = bitField(extras_.splitSizes, 8 * index, 8) << (index == 0 ? 7 : 10);
        lengths[index] = storePart(littleEndian(descriptor, 8 * index, 8), isSplit ? room : bufferBytes());
    }
    const u32 tag = isAllStored() ? state_.heldTag >> 16 : 0;
    const u32 status =
        kDone | (isAllStored() ? kEndsPacket | (state_.heldTag & 0xff) | extras_.heldChecks : 0);
    ring.advance();
    if (!isSplit && !bitSet(extras_.filterControl, kIsExtended)) {
        return dma_.write(place + 8, Bytes{}.le(4, lengths[0]).le(1, status).le(1, status >> 24).le(2, tag));
    }
    Bytes report = Bytes{}.le(4, extras_.heldHashKind | extras_.heldQueue << 8);
    report.le(4, bitSet(state_.receiveChecksums, kReportsHash) ? extras_.heldHash : 0);
    report.le(4, status).le(2, lengths[0]).le(2, tag);
    if (isSplit) {
        report.zeros(2).le(2, lengths[1]).le(2, lengths[2]).le(2, lengths[3]).zeros(8);
        if (ring.head != ring.tail) {
            ring.advance();
        }
    }
    dma_.write(place, report);
}

}  // namespace glassbox::devices::e1000
