#pragma once

#include "devices/bytes.h"

// How a CD holds data (ECMA-130).
namespace glassbox::devices::cd {

// The fields of a sector of mode 1, in their order.
inline constexpr u32 kSyncBytes = 12, kHeaderBytes = 4, kDataBytes = 2048, kCorrectionBytes = 288;
inline constexpr u32 kWholeBytes = kSyncBytes + kHeaderBytes + kDataBytes + kCorrectionBytes;
// Sector 0 comes after a pause of two seconds.
inline constexpr u32 kFramesPerSecond = 75, kPauseFrames = 2 * kFramesPerSecond;

// Minutes, seconds and frames, a byte each, with the frames lowest.
constexpr u64 timeOfFrame(u64 frame) {
    const u64 second = frame / kFramesPerSecond;
    return second / 60 << 16 | second % 60 << 8 | frame % kFramesPerSecond;
}
constexpr u64 frameAtTime(u32 time) {
    return ((time >> 16) * 60 + u8(time >> 8)) * kFramesPerSecond + u8(time);
}

// The whole sector that holds this data, before scrambling.
Bytes wholeSector(u64 sector, std::span<const u8> data);

}  // namespace glassbox::devices::cd
