// Controller: sending.

#include "devices/e1000/offload.h"
#include "devices/ethernet/packet.h"
#include "devices/rtl8139/controller.h"

namespace glassbox::devices::rtl8139 {

namespace {

using ethernet::Packet;

constexpr u32 kWasSent = 1 << 15, kSlotSizeBits = 0x1fff;  // TSD
// Bits of a descriptor
constexpr unsigned kSegments = 27, kSumsIp = 18, kSumsUdp = 17, kSumsTcp = 16, kInsertsTag = 17;
constexpr std::size_t kLongestFrame = 8192, kLongestPacket = 68 << 10;
// The rest waits for a timer, so that one step never takes long.
constexpr unsigned kMostWorkAtOnce = 256;

// This card finds the headers by itself, and then does what an e1000 does with a context that describes them.
std::vector<Bytes> applyOffloads(Bytes frame, u32 options) {
    const bool wantsSegments = bitSet(options, kSegments);
    const std::optional<Packet> packet = Packet::find(frame, wantsSegments);
    if (!packet || packet->isIpv6) {
        return {frame};
    }
    const bool isTcp = packet->protocol == Packet::kTcp, segments = wantsSegments && isTcp;
    const bool sumsIp = segments || (!wantsSegments && bitSet(options, kSumsIp));
    const bool sumsContents =
        segments || (!wantsSegments && packet->isTcpOrUdp() && bitSet(options, isTcp ? kSumsTcp : kSumsUdp));
    const std::size_t ip = packet->offset, ipField = ip + 10, transport = ip + packet->header.size();
    const std::size_t field = transport + packet->checksumOffset(), bytes = packet->contents.size();
    if (sumsContents) {
        storeLittleEndian(frame, field, 2, reversedBytes(packet->pseudoHeaderSum(segments ? 0 : bytes), 2));
    }
    if (sumsIp) {
        storeLittleEndian(frame, ipField, 2, 0);
    }
    constexpr u8 kTcpInIpv4 = 0b11;
    const std::size_t headers = transport + (isTcp ? 4 * (packet->contents[12] >> 4) : 0);
    Bytes fields = Bytes{}.le(1, ip).le(1, ipField).le(2, transport - 1);
    fields.le(1, transport).le(1, field).le(2, segments ? 0 : transport + bytes - 1);
    fields.zeros(3).le(1, kTcpInIpv4).zeros(1).le(1, headers).le(2, bitField(options, 16, 11));
    e1000::Descriptor context{};
    std::ranges::copy(fields, context.begin());
    const e1000::Offload offload{context, static_cast<u8>((sumsContents ? 2 : 0) | (sumsIp ? 1 : 0))};
    if (!segments) {
        offload.insertChecksums(frame);
        return {frame};
    }
    std::vector<Bytes> frames;
    for (std::size_t index = 0; index < offload.segmentCount(frame.size()); ++index) {
        frames.push_back(offload.segment(frame, index));
    }
    return frames;
}

}  // namespace

void Controller::setSlotStatus(unsigned index, u32 value) {
    constexpr u32 kWritable = 0x003f'3fff, kDumps = 1 << 3;
    if (!sendsFromRings()) {
        slotStatuses_[index] = value & kWritable;
        return transmit();
    }
    slotStatuses_[index] = index == 0 ? value & ~kDumps : value;
    if (index == 0 && (value & kDumps) != 0 && dma_.isEnabled()) {
        dumpTallies();
    }
}

// Nothing here ever fails or collides.
void Controller::dumpTallies() {
    Bytes dump = Bytes{}.le(8, tallies_.sent).le(8, tallies_.received).zeros(12).le(2, missed_).zeros(10);
    dump.le(8, tallies_.forStation).le(8, tallies_.forAll).le(4, tallies_.forGroup).zeros(4);
    dma_.write(u64{slotStatuses_[1]} << 32 | (slotStatuses_[0] & ~lowMask(6)), dump);
}

void Controller::poll(u32 value) {
    polledRings_ |= bitField(value, 6, 2);
    raise(bitSet(value, 0) ? u32{kAskedFor} : 0);
    transmit();
}

void Controller::transmit() {
    if (!isSending() || !dma_.isEnabled()) {
        return;
    }
    if (!sendsFromRings()) {
        return transmitSlots();
    }
    for (const unsigned ring : {1, 0}) {
        if (bitSet(polledRings_, ring)) {
            transmitRing(ring);
        }
    }
}

// The four are used in turn, whatever the order in which they are filled.
void Controller::transmitSlots() {
    for (; (slotStatuses_[nextSlot_] & kIsHosts) == 0; nextSlot_ = (nextSlot_ + 1) % kSlotCount) {
        Bytes frame(slotStatuses_[nextSlot_] & kSlotSizeBits);
        dma_.read(slotAddresses_[nextSlot_], frame);
        slotStatuses_[nextSlot_] |= kIsHosts | kWasSent;
        send(std::move(frame));
        raise(kSent);
    }
}

void Controller::transmitRing(unsigned ring) {
    const u64 base = u64{slotAddresses_[2 * ring + 1]} << 32 | slotAddresses_[2 * ring];
    u32& next = nextToSend_[ring];
    for (unsigned work = 0; work < kMostWorkAtOnce; ++work) {
        const u64 place = base + u64{next} * kDescriptorBytes;
        std::array<u8, kDescriptorBytes> descriptor{};
        dma_.read(place, descriptor);
        const u32 options = littleEndian(descriptor, 0, 4);
        if ((options & kIsCards) == 0 || !dma_.isRam(place, kDescriptorBytes, true)) {
            polledRings_ &= ~(1U << ring);
            return raise(kNothingToSend);
        }
        if ((options & kIsFirst) != 0) {
            gathered_.clear();
            firstOptions_ = options;
            firstTag_ = littleEndian(descriptor, 4, 4);
        }
        const std::size_t before = gathered_.size();
        gathered_.resize(std::max(before, std::min(before + (options & 0xffff), kLongestPacket + 1)));
        dma_.read(littleEndian(descriptor, 8, 8), std::span{gathered_}.subspan(before));
        dma_.write(place, Bytes{}.le(4, options & (kEndsRing | kIsFirst | kIsLast | 0xffff)));
        next = (options & kEndsRing) != 0 ? 0 : (next + 1) % kMostDescriptors;
        if ((options & kIsLast) != 0) {
            work += finishPacket();
            raise(kSent);
        }
    }
    moreToSend_.fireAt(clock_.now() + emu::AccessCost::kOfBus);
}

// Returns how many frames it has sent.
unsigned Controller::finishPacket() {
    Bytes packet(gathered_.begin(), gathered_.end());
    gathered_.clear();
    if (packet.size() > (bitSet(firstOptions_, kSegments) ? kLongestPacket : kLongestFrame)) {
        log().error("a packet is dropped, since it is too long");
        return 0;
    }
    std::vector<Bytes> frames = applyOffloads(std::move(packet), firstOptions_);
    for (Bytes& frame : frames) {
        if (bitSet(firstTag_, kInsertsTag) && frame.size() >= ethernet::kTypeOffset) {
            const Bytes tag = Bytes{}.be(2, ethernet::kTagType).le(2, firstTag_);
            frame.insert(frame.begin() + ethernet::kTypeOffset, tag.begin(), tag.end());
        }
        send(std::move(frame));
    }
    return frames.size();
}

void Controller::send(Bytes frame) {
    constexpr u64 kLoopedBack = 0b11;
    ++tallies_.sent;
    if (bitField(transmitConfig_, 17, 2) == kLoopedBack) {
        accept(std::move(frame));
        receive();
    } else if (frame.size() <= kLongestFrame) {
        cable_.send(frame);
    }
}

}  // namespace glassbox::devices::rtl8139
