#include "devices/dma/isa_dma.h"

#include <utility>

namespace glassbox::devices {

namespace {

// After the channels' addresses and counts.
enum Index : u8 {
    kStatusOrCommand = 8,
    kRequest,
    kOneMask,
    kMode,
    kClearFlipFlop,
    kMasterClear,
    kClearMasks,
    kAllMasks,
};
enum class Direction : u8 { Verify, ToMemory, FromMemory };
constexpr u8 kDisabled = 1 << 2, kAllChannels = 0x0f;
constexpr u8 kAutoInitialise = 1 << 4, kDecrement = 1 << 5, kCascade = 3 << 6;
constexpr std::array<u8, 4> kPageOf{7, 3, 1, 2};

// Bits 0 and 1 name a channel, and bit 2 is its new value.
u8 withChannelBit(u8 bits, u8 value) {
    const unsigned channel = value % 4;
    return (bits & ~(1U << channel)) | bitField(value, 2, 1) << channel;
}

}  // namespace

void IsaDma::reset() {
    channels_ = {};
    pages_ = {};
    clear();
}

void IsaDma::clear() {
    command_ = requests_ = terminalCounts_ = 0;
    masks_ = kAllChannels;
    isAtHighByte_ = false;
}

void IsaDma::visitState(emu::StateVisitor& v) {
    v("channels", channels_)("pages", pages_)("command", command_)("masks", masks_)("requests", requests_);
    v("terminalCounts", terminalCounts_)("isAtHighByte", isAtHighByte_);
}

u64 IsaDma::peek(u64 offset, unsigned) {
    if (offset >= kPageOffset) {
        return pages_[offset % kPageCount];
    }
    const unsigned index = offset >> shift_;
    if (index < kStatusOrCommand) {
        return bitField(channels_[index / 2].current[index % 2], isAtHighByte_ ? 8 : 0, 8);
    }
    return index == kStatusOrCommand ? requests_ << 4 | terminalCounts_ : index == kAllMasks ? masks_ : 0;
}

u64 IsaDma::read(u64 offset, unsigned bytes) {
    const u64 value = peek(offset, bytes);
    if (const u64 index = offset >> shift_; index < kStatusOrCommand) {
        isAtHighByte_ = !isAtHighByte_;
    } else if (index == kStatusOrCommand) {
        terminalCounts_ = 0;
    }
    return value;
}

void IsaDma::write(u64 offset, unsigned, u64 value) {
    if (offset >= kPageOffset) {
        pages_[offset % kPageCount] = value;
        return;
    }
    switch (const unsigned index = offset >> shift_) {
        case kStatusOrCommand: command_ = value; break;
        case kRequest: requests_ = withChannelBit(requests_, value); break;
        case kOneMask: masks_ = withChannelBit(masks_, value); break;
        case kMode: channels_[value % 4].mode = value; break;
        case kClearFlipFlop: isAtHighByte_ = false; break;
        case kMasterClear: clear(); break;
        case kClearMasks: masks_ = 0; break;
        case kAllMasks: masks_ = value & kAllChannels; break;
        default: {
            Channel& channel = channels_[index / 2];
            const unsigned at = std::exchange(isAtHighByte_, !isAtHighByte_) ? 8 : 0;
            for (u16* counter : {&channel.base[index % 2], &channel.current[index % 2]}) {
                *counter = (*counter & ~(0xff << at)) | value << at;
            }
        }
    }
}

// An address wraps within its page.
IsaDma::Moved IsaDma::transfer(unsigned channel, std::span<u8> data) {
    auto& [base, current, mode] = channels_.at(channel);
    if ((command_ & kDisabled) != 0 || bitSet(masks_, channel) || (mode & kCascade) == kCascade) {
        return {};
    }
    const auto direction = static_cast<Direction>(bitField(mode, 2, 2));
    const unsigned unit = 1 << shift_;
    Moved moved;
    for (; !moved.isLast && moved.bytes + unit <= data.size(); moved.bytes += unit) {
        const u64 address = (u64{pages_[kPageOf[channel]]} >> shift_ << 16 | current[kAddress]) << shift_;
        if (direction == Direction::ToMemory) {
            dma_.write(address, data.subspan(moved.bytes, unit));
        } else if (direction == Direction::FromMemory) {
            dma_.read(address, data.subspan(moved.bytes, unit));
        }
        current[kAddress] += (mode & kDecrement) != 0 ? -1 : 1;
        moved.isLast = current[kCount]-- == 0;
    }
    if (moved.isLast) {
        terminalCounts_ |= 1 << channel;
        requests_ &= ~(1 << channel);
        if ((mode & kAutoInitialise) != 0) {
            current = base;
        } else {
            masks_ |= 1 << channel;
        }
    }
    return moved;
}

}  // namespace glassbox::devices
