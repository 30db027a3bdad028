#pragma once

#include "ir/integers.h"

namespace glassbox::devices {

// The eight registers at the end of a PrimeCell's page each hold a byte of its peripheral ID or of
// 0xb105f00d.
inline constexpr u32 kPrimeCellIdOffset = 0xfe0;
inline constexpr u32 kPrimeCellIdWords = 8;

constexpr u32 primeCellIdByte(u32 peripheralId, unsigned index) {
    return bitField(u64{0xb105f00d} << 32 | peripheralId, index * 8, 8);
}

}  // namespace glassbox::devices
