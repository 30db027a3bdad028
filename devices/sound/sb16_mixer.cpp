#include "devices/sound/sb16_mixer.h"

#include <algorithm>

namespace glassbox::devices {

namespace {

constexpr u8 kReset = 0x00, kOldMicrophone = 0x0a, kOutputControl = 0x0e, kMicrophone = 0x3a;

struct Range {
    u8 first, last, initial, writable;
};
constexpr std::array kRanges{
    Range{0x0c, 0x0c, 0, 0x2e},  // The Pro's input control
    Range{kOutputControl, kOutputControl, 0, 0x22},
    Range{0x30, 0x35, 0xc0, 0xf8},      // Master, voice and MIDI
    Range{0x36, kMicrophone, 0, 0xf8},  // CD, line and microphone
    Range{0x3b, 0x3b, 0, 0xc0},         // PC speaker
    Range{0x3c, 0x3c, 0x1f, 0x1f},      // Output switches
    Range{0x3d, 0x3d, 0x15, 0x7f},      // Input switches
    Range{0x3e, 0x3e, 0x0b, 0x7f},
    Range{0x3f, 0x42, 0, 0xc0},     // Input and output gains
    Range{0x43, 0x43, 0, 0x01},     // Automatic gain
    Range{0x44, 0x47, 0x80, 0xf0},  // Treble and bass
};

// The volumes of the Pro's mixer are the top four bits of a left and a right register. Returns the left one,
// or 0.
u8 pairBehind(u8 index) {
    switch (index) {
        case 0x22: return 0x30;
        case 0x04: return 0x32;
        case 0x26: return 0x34;
        case 0x28: return 0x36;
        case 0x2e: return 0x38;
        default: return 0;
    }
}

}  // namespace

u8 Sb16Mixer::read(u8 index) const {
    if (const u8 left = pairBehind(index); left != 0) {
        return (values_[left] & 0xf0) | values_[left + 1] >> 4;
    }
    if (index == kOldMicrophone) {
        return values_[kMicrophone] >> 5;
    }
    return index < values_.size() ? values_[index] : 0xff;
}

void Sb16Mixer::write(u8 index, u8 value) {
    if (index == kReset) {
        reset();
    } else if (const u8 left = pairBehind(index); left != 0) {
        values_[left] = (value & 0xf0) | 0x08;
        values_[left + 1] = value << 4 | 0x08;
    } else if (index == kOldMicrophone) {
        values_[kMicrophone] = value << 5 | 0x18;
    }
    for (const Range& range : kRanges) {
        if (index >= range.first && index <= range.last) {
            values_[index] = value & range.writable;
        }
    }
}

void Sb16Mixer::reset() {
    for (const Range& range : kRanges) {
        std::fill(values_.begin() + range.first, values_.begin() + range.last + 1, range.initial);
    }
}

bool Sb16Mixer::isStereo() const { return bitSet(values_[kOutputControl], 1); }

}  // namespace glassbox::devices
