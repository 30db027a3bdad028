#pragma once

#include "ir/integers.h"

// Intel SDM vol. 3, chapter 2: the bits of the flags and the control registers.
namespace glassbox::x86 {

namespace rflags {
inline constexpr u32 kCf = 1 << 0, kAlwaysSet = 1 << 1, kPf = 1 << 2, kAf = 1 << 4, kZf = 1 << 6,
                     kSf = 1 << 7, kTf = 1 << 8, kIf = 1 << 9, kDf = 1 << 10, kOf = 1 << 11, kIopl = 3 << 12,
                     kNt = 1 << 14, kRf = 1 << 16, kVm = 1 << 17, kAc = 1 << 18, kVif = 1 << 19,
                     kVip = 1 << 20, kId = 1 << 21;
inline constexpr unsigned kIoplShift = 12;
inline constexpr u32 kStatus = kCf | kPf | kAf | kZf | kSf | kOf;
// All the others, but for RF.
inline constexpr u32 kSystem = kTf | kIf | kDf | kIopl | kNt | kVm | kAc | kVif | kVip | kId;
// Those that Mode or the address space depends on.
inline constexpr u32 kModeBits = kTf | kIopl | kVm | kAc;

// The flags that POPF and IRET may change.
constexpr u32 poppable(unsigned cpl, bool passesIopl) {
    return kStatus | kTf | kDf | kNt | kRf | kAc | kId | (passesIopl ? kIf : 0) | (cpl == 0 ? kIopl : 0);
}
}  // namespace rflags

namespace cr0 {
inline constexpr u64 kPe = 1 << 0, kMp = 1 << 1, kEm = 1 << 2, kTs = 1 << 3, kEt = 1 << 4, kNe = 1 << 5,
                     kWp = 1 << 16, kAm = 1 << 18, kNw = 1 << 29, kCd = 1 << 30, kPg = 1U << 31;
}

namespace cr4 {
inline constexpr u64 kVme = 1 << 0, kPvi = 1 << 1, kTsd = 1 << 2, kDe = 1 << 3, kPse = 1 << 4, kPae = 1 << 5,
                     kMce = 1 << 6, kPge = 1 << 7, kPce = 1 << 8, kOsFxsr = 1 << 9, kOsXmmExcpt = 1 << 10,
                     kUmip = 1 << 11, kLa57 = 1 << 12, kFsGsBase = 1 << 16, kPcide = 1 << 17,
                     kOsXsave = 1 << 18, kSmep = 1 << 20, kSmap = 1 << 21, kPke = 1 << 22, kPks = 1 << 24;
}

namespace efer {
inline constexpr u64 kSce = 1 << 0, kLme = 1 << 8, kLma = 1 << 10, kNxe = 1 << 11, kSvme = 1 << 12;
}

namespace xcr0 {
inline constexpr u64 kX87 = 1 << 0, kSse = 1 << 1, kAvx = 1 << 2, kPkru = 1 << 9;
}

namespace dr6 {
inline constexpr u64 kHits = 0xf, kBd = 1 << 13, kBs = 1 << 14, kBt = 1 << 15, kAlwaysSet = 0xffff0ff0;
inline constexpr u64 kStored = kHits | kBd | kBs | kBt;
}  // namespace dr6

namespace dr7 {
inline constexpr u64 kEnables = 0xff, kLocalEnables = 0x155, kAlwaysSet = 1 << 10, kGd = 1 << 13,
                     kStored = 0xffff'23ff;
inline constexpr unsigned kFieldsShift = 16;
}  // namespace dr7

namespace debugctl {
inline constexpr u64 kLbr = 1 << 0, kBtf = 1 << 1;
}

}  // namespace glassbox::x86
