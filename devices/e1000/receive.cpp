// Controller: receiving (3.2).

#include <zlib.h>

#include "devices/e1000/controller.h"

namespace glassbox::devices::e1000 {

namespace {

// Bits of RCTL
constexpr unsigned kEnabled = 1, kAnyUnicast = 3, kAnyMulticast = 4, kLongFrames = 5, kBroadcast = 15;
constexpr unsigned kFiltersVlans = 18, kLargeBuffers = 25, kStripsCrc = 26;
// Bits of a descriptor's status
constexpr u32 kDone = 1, kEndsPacket = 2, kHasNoChecksums = 4, kHadTag = 8;
// With the CRC
constexpr std::size_t kLongestFrame = 1522, kLongestJumboFrame = 16384;

}  // namespace

void Controller::receive() {
    const bool isEnabled = bitSet(state_.receiveControl, kEnabled);
    // One lap at most, since a tail beyond the ring never stops the head.
    for (u32 lapLeft = receiveCapacity();;) {
        if (held_.empty() && link_ && inputs_.waiting(link_->channel) != 0) {
            const std::vector<u8> frame = inputs_.takePacket(link_->channel);
            accept({frame.begin(), frame.end()});
        } else if (!held_.empty() && isEnabled && dma_.isEnabled() && freeDescriptors(heldRing()) != 0 &&
                   lapLeft != 0) {
            storeInDescriptor();
            --lapLeft;
        } else {
            return;
        }
    }
}

// 3.2.6: the card stops only when the head equals the tail. Some drivers give it the whole ring with a tail
// that the head never reaches.
u32 Controller::freeDescriptors(const Ring& ring) const {
    const bool isEndless = boardRevision_ >= 3 && ring.head < ring.size() && ring.tail >= ring.size();
    return isEndless ? ring.size() : ring.pending();
}

// 3.2.1
bool Controller::isWanted(std::span<const u8> frame) const {
    constexpr std::array<unsigned, 4> kHashStarts{36, 35, 34, 32};
    const auto isListed = [](const auto& table, u64 bit) { return bitSet(table[bit / 32], bit % 32); };
    const u32 control = state_.receiveControl;
    if (bitSet(control, kFiltersVlans) && bigEndian(frame, kTypeOffset, 2) == state_.vlanType &&
        !isListed(state_.vlanTable, bigEndian(frame, kTypeOffset + 2, 2) & lowMask(12))) {
        return false;
    }
    const u64 destination = littleEndian(frame, 0, 6);
    for (unsigned index = 0; index < state_.addresses.size(); index += 2) {
        const u64 entry = u64{state_.addresses[index + 1]} << 32 | state_.addresses[index];
        if (bitSet(entry, 63) && (entry & lowMask(48)) == destination) {
            return true;
        }
    }
    if (!bitSet(destination, 0)) {
        return bitSet(control, kAnyUnicast);
    }
    return bitSet(control, kAnyMulticast) || (bitSet(control, kBroadcast) && destination == lowMask(48)) ||
           isListed(state_.multicastTable, bitField(destination, kHashStarts[bitField(control, 12, 2)], 12));
}

// Makes it the held frame, as the driver is to see it.
void Controller::accept(Bytes frame) {
    constexpr Counters kCounters{0x405c, 0x4074, 0x40d0, 0x4078, 0x407c, 0x4088, 0x40c0};
    constexpr u32 kMissedCount = 0x4010, kOversizeCount = 0x40ac, kTagBytes = 4;
    const u32 control = state_.receiveControl;
    if (!bitSet(control, kEnabled) || !isWanted(frame)) {
        return;
    }
    if (!held_.empty() ||
        frame.size() + kCrcBytes > (bitSet(control, kLongFrames) ? kLongestJumboFrame : kLongestFrame)) {
        return count(held_.empty() ? kOversizeCount : kMissedCount);
    }
    frame.resize(std::max<std::size_t>(frame.size(), kShortestFrame));
    countFrame(kCounters, frame);
    inspect(frame);
    if (!bitSet(control, kStripsCrc)) {
        frame.le(kCrcBytes, crc32(0, frame.data(), frame.size()));
    }
    state_.heldTag = state_.heldFrom = 0;
    if (handlesVlanTags() && bigEndian(frame, kTypeOffset, 2) == state_.vlanType) {
        state_.heldTag = bigEndian(frame, kTypeOffset + 2, 2) << 16 | kHadTag;
        frame.erase(frame.begin() + kTypeOffset, frame.begin() + kTypeOffset + kTagBytes);
    }
    held_ = std::move(frame);
}

std::size_t Controller::bufferBytes() const {
    const u32 control = state_.receiveControl, sizeCode = bitField(control, 16, 2);
    return (bitSet(control, kLargeBuffers) && sizeCode != 0 ? 32768 : 2048) >> sizeCode;
}

std::size_t Controller::storePart(u64 buffer, std::size_t room) {
    const std::span rest = std::span{held_}.subspan(std::min<std::size_t>(state_.heldFrom, held_.size()));
    const std::span part = rest.first(buffer == 0 ? 0 : std::min(room, rest.size()));
    dma_.write(buffer, part);
    state_.heldFrom += part.size();
    return part.size();
}

void Controller::fillDescriptor(Ring& ring) {
    Descriptor descriptor{};
    dma_.read(ring.headAddress(), descriptor);
    const std::size_t bytes = storePart(littleEndian(descriptor, 0, 8), bufferBytes());
    const u32 status = kDone | kHasNoChecksums | (isAllStored() ? kEndsPacket | state_.heldTag : 0);
    dma_.write(ring.headAddress() + 8, Bytes{}.le(4, bytes).le(4, status));
    ring.advance();
}

void Controller::storeInDescriptor() {
    Ring& ring = heldRing();
    fillDescriptor(ring);
    if (isAllStored()) {
        held_.clear();
        raise(kReceived);
    }
    if (freeDescriptors(ring) == ring.size() >> (1 + bitField(state_.receiveControl, 8, 2))) {
        raise(kFewDescriptors);
    }
}

}  // namespace glassbox::devices::e1000
