#pragma once

#include <algorithm>
#include <array>

#include "ir/integers.h"

namespace glassbox::devices::vga {

inline constexpr u32 kMemoryBytes = 16 << 20;
// Memory holds the four planes interleaved: byte 4n + p is byte n of plane p.
inline constexpr unsigned kPlanes = 4;

// Indices of registers, as IBM's VGA Technical Reference and Bochs's VBE notes have them.
enum Sequencer : u8 { kClockingMode = 1, kMapMask, kCharacterMap, kMemoryMode, kSequencerCount };
enum Graphics : u8 {
    kSetReset,
    kEnableSetReset,
    kColourCompare,
    kDataRotate,
    kReadMap,
    kGraphicsMode,
    kMiscellaneous,
    kColourCare,
    kBitMask,
    kGraphicsCount
};
enum Crtc : u8 {
    kDisplayEnd = 1,
    kOverflow = 7,
    kPresetRow,
    kMaxScanLine,
    kCursorStart,
    kCursorEnd,
    kStartHigh,
    kStartLow,
    kCursorHigh,
    kCursorLow,
    kRetraceEnd = 0x11,
    kVerticalEnd,
    kOffset,
    kUnderline,
    kModeControl = 0x17,
    kLineCompare,
    kCrtcCount,
};
enum Attribute : u8 { kAttributeMode = 0x10, kPlaneEnable = 0x12, kPanning, kColourSelect, kAttributeCount };
enum Vbe : u8 {
    kVbeId,
    kWidth,
    kHeight,
    kDepth,
    kVbeEnable,
    kBank,
    kVirtualWidth,
    kVirtualHeight,
    kXOffset,
    kYOffset,
    kMemoryBanks,
    kVbeCount
};

inline constexpr u16 kVbeOn = 0x01, kVbeShowsLimits = 0x02, kVbeWideDac = 0x20, kVbeKeepsMemory = 0x80;
inline constexpr u8 kVideoOn = 0x20;  // In the attribute index.

// All that decides the picture, but for memory.
struct Registers {
    std::array<u16, kVbeCount> vbe{};
    std::array<u8, kSequencerCount> sequencer{};
    std::array<u8, kGraphicsCount> graphics{};
    std::array<u8, kCrtcCount> crtc{};
    std::array<u8, kAttributeCount> attribute{};
    std::array<u8, 3 * 256> palette{};
    u8 attributeIndex = 0, paletteMask = 0xff;

    u32 memoryBytes() const { return std::max<u32>(vbe[kMemoryBanks], 1) << 16; }
    bool isVbeOn() const { return (vbe[kVbeEnable] & kVbeOn) != 0; }
    bool isPacked() const { return isVbeOn() && vbe[kDepth] >= 8; }
    // What a pixel of a VBE mode takes up in memory.
    unsigned vbeBits() const { return vbe[kDepth] == 15 ? 16 : vbe[kDepth]; }
    unsigned paletteBits() const { return (vbe[kVbeEnable] & kVbeWideDac) != 0 ? 8 : 6; }
};

}  // namespace glassbox::devices::vga
