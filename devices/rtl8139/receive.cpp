// Controller: receiving.

#include "devices/ethernet/packet.h"
#include "devices/rtl8139/controller.h"

namespace glassbox::devices::rtl8139 {

namespace {

using ethernet::Addressee, ethernet::Packet;

// Bits of RCR and of C+CR
constexpr unsigned kAnyStation = 0, kOwnStation = 1, kMulticast = 2, kBroadcast = 3, kRunsPastEnd = 7;
constexpr unsigned kChecksSums = 5, kStripsTags = 6;
// A descriptor's status
constexpr u32 kForGroup = 1 << 26, kForStation = 1 << 25, kForAll = 1 << 24, kHadTag = 1 << 16;
constexpr u32 kBadIp = 1 << 15, kBadUdp = 1 << 14, kBadTcp = 1 << 13, kLengthBits = 0x1fff;
constexpr std::size_t kLongestFrame = 4096;
// Nothing tells the card that a descriptor has been handed back, so it looks again.
constexpr std::chrono::milliseconds kLookPeriod{1};

u32 checksumStatus(std::span<const u8> frame) {
    enum Protocol : u32 { kTcp = 1 << 16, kUdp = 2 << 16, kIp = 3 << 16 };
    const std::optional<Packet> packet = Packet::find(frame);
    if (!packet || packet->isIpv6) {
        return 0;
    }
    const u32 status = packet->isHeaderSound() ? 0 : kBadIp;
    switch (packet->protocol) {
        case Packet::kTcp: return status | kTcp | (packet->areContentsSound() ? 0 : kBadTcp);
        case Packet::kUdp: return status | kUdp | (packet->areContentsSound() ? 0 : kBadUdp);
        default: return status | kIp;
    }
}

}  // namespace

void Controller::receive() {
    const auto store = [this] {
        return dma_.isEnabled() && (receivesIntoRing() ? storeInRing() : storeInBuffer());
    };
    nextLook_.cancel();
    while (held_.empty() || !isReceiving() || store()) {
        held_.clear();
        std::optional<Bytes> frame = cable_.take();
        if (!frame) {
            return;
        }
        accept(std::move(*frame));
    }
    if (receivesIntoRing() && dma_.isEnabled()) {
        nextLook_.fireAt(clock_.now() + kLookPeriod);
    }
}

// Makes it the held frame, as the driver is to see it.
void Controller::accept(Bytes frame) {
    struct Kind {
        bool isWanted;
        u32 status;
        u64 Tallies::*tally;
    };
    const auto takes = [this](unsigned bit) { return bitSet(receiveConfig_, bit); };
    const Kind kind = [&]() -> Kind {
        switch (ethernet::addresseeOf(frame, station_)) {
            case Addressee::Own: return {takes(kOwnStation), kForStation, &Tallies::forStation};
            case Addressee::All: return {takes(kBroadcast), kForAll, &Tallies::forAll};
            case Addressee::Group:
                return {takes(kMulticast) && ethernet::isInGroupTable(frame, groups_), kForGroup,
                        &Tallies::forGroup};
            default: return {false, 0, &Tallies::forStation};
        }
    }();
    if (!isReceiving() || !(kind.isWanted || takes(kAnyStation))) {
        return;
    }
    if (!held_.empty() || frame.size() > kLongestFrame) {
        missed_ = (missed_ + 1) & lowMask(24);
        return;
    }
    ++tallies_.received;
    ++(tallies_.*kind.tally);
    heldStatus_ = kind.status | (bitSet(plusCommand_, kChecksSums) ? checksumStatus(frame) : 0);
    heldTag_ = heldFrom_ = 0;
    ethernet::finishAsOnWire(frame);
    if (receivesIntoRing() && bitSet(plusCommand_, kStripsTags) && ethernet::hasTag(frame)) {
        heldTag_ = kHadTag | littleEndian(frame, ethernet::kTypeOffset + 2, 2);
        const auto tag = frame.begin() + ethernet::kTypeOffset;
        frame.erase(tag, tag + ethernet::kTagBytes);
    }
    held_ = std::move(frame);
}

// These two return whether the held frame is stored. The buffer is never filled, since it would look empty.
bool Controller::storeInBuffer() {
    constexpr u32 kIntact = 1, kLargestBuffer = 64 << 10;
    const u32 status = kIntact | bitField(heldStatus_, 24, 3) << 13, size = bufferBytes();
    const Bytes entry = Bytes{}.le(2, status).le(2, held_.size()).add(held_);
    const u32 taken = roundUp(entry.size(), 4), start = writeOffset_ % size;
    if (unreadBytes() + taken >= size) {
        return false;
    }
    const bool runsPastEnd = bitSet(receiveConfig_, kRunsPastEnd) && size != kLargestBuffer;
    const std::size_t first = runsPastEnd ? entry.size() : std::min<std::size_t>(entry.size(), size - start);
    dma_.write(u64{bufferAddress_} + start, std::span{entry}.first(first));
    dma_.write(bufferAddress_, std::span{entry}.subspan(first));
    writeOffset_ = (start + taken) % size;
    raise(kReceived);
    return true;
}

bool Controller::storeInRing() {
    for (unsigned lapLeft = kMostDescriptors; lapLeft != 0; --lapLeft) {
        const u64 place =
            (u64{receiveRingHigh_} << 32 | receiveRingLow_) + u64{nextToFill_} * kDescriptorBytes;
        std::array<u8, kDescriptorBytes> descriptor{};
        dma_.read(place, descriptor);
        const u32 options = littleEndian(descriptor, 0, 4);
        if ((options & kIsCards) == 0) {
            return false;
        }
        const std::span rest = std::span{held_}.subspan(std::min<std::size_t>(heldFrom_, held_.size()));
        const std::span part = rest.first(std::min<std::size_t>(rest.size(), options & kLengthBits));
        const bool isLast = part.size() == rest.size();
        const u32 status = (options & kEndsRing) | (heldFrom_ == 0 ? kIsFirst : 0) |
                           (isLast ? kIsLast | heldStatus_ | held_.size() : part.size());
        dma_.write(littleEndian(descriptor, 8, 8), part);
        dma_.write(place + 4, Bytes{}.le(4, heldTag_));
        dma_.write(place, Bytes{}.le(4, status));
        heldFrom_ += part.size();
        nextToFill_ = (options & kEndsRing) != 0 ? 0 : (nextToFill_ + 1) % kMostDescriptors;
        if (isLast) {
            raise(kReceived);
            return true;
        }
    }
    return true;  // A whole lap has not held it, so the rest is lost.
}

}  // namespace glassbox::devices::rtl8139
