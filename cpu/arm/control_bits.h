#pragma once

#include "ir/integers.h"

// The fields of system registers that more than one file needs, by the manual's names.
namespace glassbox::arm {

namespace pstate {
inline constexpr u64 kF = 1 << 6, kI = 1 << 7, kA = 1 << 8, kD = 1 << 9;
inline constexpr u64 kDaif = kD | kA | kI | kF;
inline constexpr unsigned kDaifShift = 6;
inline constexpr unsigned kNzcvShift = 28;
inline constexpr u64 kModeBits = 0x1f;
inline constexpr unsigned kIllegalStateBit = 20, kSoftwareStepBit = 21;
// In AArch32.
inline constexpr unsigned kThumbBit = 5, kBigEndianBit = 9, kGeShift = 16, kQBit = 27;
inline constexpr u64 kAif = kA | kI | kF;
// Masked by the first and multiplied by the second, State::ge has the four GE bits in its top byte.
inline constexpr u32 kGeBitOfEachByte = 0x08040201, kEachByte = 0x01010101;
}  // namespace pstate

namespace sctlr {
inline constexpr u64 kM = 1 << 0, kA = 1 << 1, kC = 1 << 2, kSa = 1 << 3, kSa0 = 1 << 4, kUma = 1 << 9,
                     kI = 1 << 12, kDze = 1 << 14, kUct = 1 << 15, kNoTrapWfi = 1 << 16, kNoTrapWfe = 1 << 18,
                     kWxn = 1 << 19, kUci = 1 << 26;
inline constexpr u64 kRes1 = 0x30d00800;
// For AArch32.
inline constexpr u64 kCp15Barriers = 1 << 5, kSed = 1 << 8, kV = 1 << 13, kUwxn = 1 << 20, kEe = 1 << 25,
                     kTre = 1 << 28, kAfe = 1 << 29, kTe = 1 << 30;
inline constexpr u64 kResetInArmv7 = 0x00c50078, kResetInAarch32 = 0x00c50838;
inline constexpr u64 kSw = 1 << 10;  // Armv7 only.
}  // namespace sctlr

namespace ttbcr {
inline constexpr u64 kEae = u64{1} << 31;
}  // namespace ttbcr

namespace mdscr {
inline constexpr u64 kSs = 1 << 0, kTdcc = 1 << 12, kKde = 1 << 13, kMde = 1 << 15;
inline constexpr u64 kMethodOfEntry = 0xf << 2;  // In AArch32's DBGDSCR.
}  // namespace mdscr

namespace fpsr {
inline constexpr u64 kFlags = 0x9f;
inline constexpr unsigned kQcBit = 27;
inline constexpr u64 kNzcv = 0xf0000000;  // AArch32's comparisons set them.
inline constexpr u32 kFlagsInOrder = 1;   // Not of FPSR: see State::fpscrFlags.
}  // namespace fpsr

inline constexpr unsigned kFpcrControlShift = 22;  // RMode, FZ, DN and AHP
inline constexpr unsigned kFpcrFz16Bit = 19;
inline constexpr unsigned kCpacrFpenShift = 20;  // In AArch32, the field for coprocessor 10.
inline constexpr unsigned kCpacrAsedisBit = 31;
inline constexpr u64 kFpexcEnable = 1 << 30;

inline constexpr unsigned kCacheLineLog2 = 6;

// DCZID_EL0
inline constexpr unsigned kZeroBlockLog2 = kCacheLineLog2;
inline constexpr unsigned kZeroProhibitedBit = 4;

}  // namespace glassbox::arm
