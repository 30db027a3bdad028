#pragma once

#include "ir/integers.h"

namespace glassbox::x86 {

// In the order of their encodings.
enum SegmentId : u8 { Es, Cs, Ss, Ds, Fs, Gs };
inline constexpr unsigned kSegmentCount = 6;

// Bits 40 to 55 of a descriptor. Intel SDM vol. 3, 3.4.5.
namespace attribute {
inline constexpr u16 kAccessed = 1 << 0, kWritable = 1 << 1, kReadable = 1 << 1, kExpandDown = 1 << 2,
                     kConforming = 1 << 2, kCode = 1 << 3, kType = 0xf, kCodeOrData = 1 << 4,
                     kPresent = 1 << 7, kLong = 1 << 13, kBig = 1 << 14, kGranular = 1 << 15;
inline constexpr unsigned kDplShift = 5;
inline constexpr u16 kPlainData = kPresent | kCodeOrData | kWritable | kAccessed;
inline constexpr u16 kPlainCode = kPlainData | kCode;
}  // namespace attribute

// A selector, and the descriptor that was cached when it was loaded. It is unusable unless present.
struct Segment {
    static constexpr u64 kWholeSpace = u64{1} << 32;

    u64 base = 0;
    u32 limit = 0;  // In bytes.
    u16 selector = 0;
    u16 attributes = 0;
    // Derived, so that an access takes one comparison: so many bytes from offset `lowest` allow it.
    u64 readableBytes = 0;
    u64 writableBytes = 0;
    u32 lowest = 0;

    static Segment make(u16 selector, u64 base, u32 limit, u16 attributes);
    // Base 0 and 4 GiB. `attributes` has kBig or kLong.
    static Segment flat(u16 selector, u16 attributes, unsigned dpl);

    bool has(u16 bits) const { return (attributes & bits) == bits; }
    unsigned dpl() const { return bitField(attributes, attribute::kDplShift, 2); }
    bool isPresent() const { return has(attribute::kPresent); }
    bool isSystem() const { return !has(attribute::kCodeOrData); }
    bool isCode() const { return has(attribute::kCodeOrData | attribute::kCode); }
    bool isData() const { return !isSystem() && !isCode(); }
    bool isConforming() const { return isCode() && has(attribute::kConforming); }
    bool isReadable() const { return isData() || (isCode() && has(attribute::kReadable)); }
    bool isWritable() const { return isData() && has(attribute::kWritable); }
    bool isFlatData() const { return base == 0 && writableBytes == kWholeSpace; }
    bool isFlatCode() const { return base == 0 && limit == kWholeSpace - 1; }
    bool allows(u32 offset, unsigned bytes, bool write) const {
        return u64{offset - lowest} + bytes <= (write ? writableBytes : readableBytes);
    }
};

}  // namespace glassbox::x86
