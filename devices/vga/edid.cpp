#include "devices/vga/edid.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace glassbox::devices::vga {

namespace {

constexpr unsigned kDescriptorTextBytes = 13;

u32 millimetresOf(u32 pixels) { return std::max(pixels * 254 / 1000, 10U); }  // At 100 to the inch.

// 3.9: the width, and the code of the aspect ratio, at 60 Hz.
struct StandardTiming {
    u32 width;
    enum : u8 { k16To10, k4To3, k5To4, k16To9 } aspect;
};
constexpr std::array<StandardTiming, 8> kStandardTimings{{
    {1280, StandardTiming::k16To9},
    {1280, StandardTiming::k16To10},
    {1280, StandardTiming::k5To4},
    {1440, StandardTiming::k16To10},
    {1600, StandardTiming::k4To3},
    {1680, StandardTiming::k16To10},
    {1920, StandardTiming::k16To9},
    {1920, StandardTiming::k16To10},
}};

// 3.10.2, with the short blanking that flat panels have.
Bytes detailedTiming(Resolution size) {
    constexpr u32 kBlankPixels = 160, kFrontPixels = 48, kSyncPixels = 32;
    constexpr u32 kBlankLines = 30, kFrontLines = 3, kSyncLines = 6;
    constexpr u32 kLeastClock = 1000;  // In units of 10 kHz. Drivers refuse less.
    const u32 clock = (size.width + kBlankPixels) * (size.height + kBlankLines) * 60 / 10'000;
    Bytes bytes(18);
    const auto storePair = [&bytes](unsigned offset, u32 one, u32 other) {  // Of 12 bits each
        storeLittleEndian(bytes, offset, 3, one % 256 | other % 256 << 8 | one >> 8 << 20 | other >> 8 << 16);
    };
    storeLittleEndian(bytes, 0, 2, std::clamp<u32>(clock, kLeastClock, UINT16_MAX));
    storePair(2, size.width, kBlankPixels);
    storePair(5, size.height, kBlankLines);
    bytes[8] = kFrontPixels;
    bytes[9] = kSyncPixels;
    bytes[10] = kFrontLines << 4 | kSyncLines;
    storePair(12, millimetresOf(size.width), millimetresOf(size.height));
    bytes[17] = 0x1a;  // Separate syncs, of which the horizontal one is positive.
    return bytes;
}

Bytes descriptor(u8 tag) { return Bytes{0, 0, 0, tag, 0}; }

}  // namespace

Bytes edidFor(Resolution preferred) {
    constexpr u16 kMaker = ('G' - '@') << 10 | ('B' - '@') << 5 | ('X' - '@');
    constexpr u8 kDigitalWith8Bits = 0xa0, kGamma22 = 120, kSrgbAndNativeMode = 0x06;
    Bytes edid{0x00, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x00};
    edid.be(2, kMaker).le(2, 1).zeros(4).add({0, 2024 - 1990, 1, 4, kDigitalWith8Bits});
    edid.le(1, millimetresOf(preferred.width) / 10).le(1, millimetresOf(preferred.height) / 10);
    edid.add({kGamma22, kSrgbAndNativeMode});
    edid.add({0xee, 0x91, 0xa3, 0x54, 0x4c, 0x99, 0x26, 0x0f, 0x50, 0x54});  // The primaries of sRGB
    edid.add({0x21, 0x08, 0x00});                                            // 640x480, 800x600 and 1024x768
    for (const StandardTiming& timing : kStandardTimings) {
        edid.le(1, timing.width / 8 - 31).le(1, timing.aspect << 6);
    }
    edid.add(detailedTiming(preferred));
    edid.add(descriptor(0xfc).text("Glassbox\n", kDescriptorTextBytes, ' '));
    for (unsigned unused = 0; unused < 2; ++unused) {
        edid.add(descriptor(0x10).zeros(kDescriptorTextBytes));
    }
    edid.zeros(1);  // Extensions
    return edid.le(1, -std::accumulate(edid.begin(), edid.end(), 0U));
}

}  // namespace glassbox::devices::vga
