// Controller: sending (3.3).

#include "devices/e1000/controller.h"

namespace glassbox::devices::e1000 {

namespace {

// Bits of TCTL
constexpr unsigned kEnabled = 1, kPadsShortFrames = 3;
// Bytes of a descriptor, and bits of its command
constexpr unsigned kLength = 8, kType = 10, kCommand = 11, kStatus = 12, kOptions = 13, kTag = 14;
constexpr unsigned kEndsPacket = 0, kInsertsChecksum = 2, kSegments = 2, kIsExtended = 5, kInsertsTag = 6;
constexpr u8 kWantsStatus = 0x18, kDone = 1;

constexpr std::size_t kLongestFrame = 16288, kLongestPacket = 256 << 10;
// The rest waits for a timer, so that one step never takes long.
constexpr unsigned kMostWorkAtOnce = 256;

}  // namespace

void Controller::transmit() {
    Ring& ring = state_.transmitRing;
    if (!dma_.isEnabled() || !bitSet(state_.transmitControl, kEnabled) || ring.pending() == 0) {
        return;
    }
    for (unsigned work = 0; ring.pending() != 0 && work < kMostWorkAtOnce; ring.advance()) {
        Descriptor descriptor{};
        dma_.read(ring.headAddress(), descriptor);
        work += 1 + takeDescriptor(descriptor);
        if ((descriptor[kCommand] & kWantsStatus) != 0) {
            dma_.write(ring.headAddress() + kStatus, {&kDone, 1});
            raise(kSent);
        }
    }
    if (ring.pending() == 0) {
        raise(kNothingToSend);
    } else {
        moreToSend_.fireAt(clock_.now() + emu::AccessCost::kOfBus);
    }
    afterSending_();
}

// These two return how many frames they have sent.
unsigned Controller::takeDescriptor(const Descriptor& descriptor) {
    const u8 command = descriptor[kCommand];
    const bool isExtended = bitSet(command, kIsExtended);
    if (isExtended && descriptor[kType] >> 4 == 0) {
        (bitSet(command, kSegments) ? state_.segmentContext : state_.checksumContext) = descriptor;
        return 0;
    }
    if (gathered_.empty()) {
        state_.firstCommand = command;
        state_.firstOptions = descriptor[kOptions];
    }
    const u64 address = littleEndian(descriptor, 0, 8), before = gathered_.size();
    const u64 bytes = address == 0 ? 0 : littleEndian(descriptor, kLength, 3) & lowMask(isExtended ? 20 : 16);
    gathered_.resize(std::max(before, std::min(before + bytes, kLongestPacket + 1)));
    dma_.read(address, std::span{gathered_}.subspan(before));
    if (!bitSet(command, kEndsPacket)) {
        return 0;
    }
    const unsigned frames = finishPacket(descriptor);
    gathered_.clear();
    return frames;
}

unsigned Controller::finishPacket(const Descriptor& last) {
    constexpr u32 kSegmentedCount = 0x40f8;
    const bool isExtended = bitSet(state_.firstCommand, kIsExtended);
    const bool isSegmented = isExtended && bitSet(state_.firstCommand, kSegments);
    const Offload offload{isSegmented ? state_.segmentContext : state_.checksumContext,
                          static_cast<u8>(state_.firstOptions)};
    if (gathered_.empty() || gathered_.size() > (isSegmented ? kLongestPacket : kLongestFrame)) {
        log().error("a packet is dropped, since it is {}", gathered_.empty() ? "empty" : "too long");
        return 0;
    }
    if (isSegmented) {
        const std::size_t frames = offload.segmentCount(gathered_.size());
        for (std::size_t index = 0; index < frames; ++index) {
            send(offload.segment(gathered_, index), last);
        }
        count(kSegmentedCount);
        return frames;
    }
    Bytes frame(gathered_.begin(), gathered_.end());
    if (isExtended) {
        offload.insertChecksums(frame);
    } else if (bitSet(last[kCommand], kInsertsChecksum)) {
        insertChecksum(frame, last[kOptions], last[kType], 0);
    }
    send(std::move(frame), last);
    return 1;
}

void Controller::send(Bytes frame, const Descriptor& last) {
    constexpr Counters kCounters{0x40d8, 0x4080, 0x40d4, 0x40f4, 0x40f0, 0x4090, 0x40c8};
    if (handlesVlanTags() && bitSet(last[kCommand], kInsertsTag) && frame.size() >= kTypeOffset) {
        const Bytes tag = Bytes{}.be(2, state_.vlanType).be(2, littleEndian(last, kTag, 2));
        frame.insert(frame.begin() + kTypeOffset, tag.begin(), tag.end());
    }
    if (bitSet(state_.transmitControl, kPadsShortFrames) && frame.size() < kShortestFrame) {
        frame.resize(kShortestFrame);
    }
    countFrame(kCounters, frame);
    if (phy_.isLoopedBack() || bitField(state_.receiveControl, 6, 2) != 0) {
        accept(std::move(frame));
        receive();
    } else if (link_ && link_->sink != nullptr) {
        link_->sink->send(frame);
    }
}

}  // namespace glassbox::devices::e1000
