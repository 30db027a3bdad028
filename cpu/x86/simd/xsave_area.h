#pragma once

#include <array>

#include "cpu/x86/control_bits.h"

// Intel SDM vol. 1, 13.4: where XSAVE keeps what.
namespace glassbox::x86::xsave {

inline constexpr unsigned kHeader = 512, kHeaderEnd = 576;

// One that follows the header.
struct Component {
    u64 bit;
    u32 offset;  // In the standard form.
    u32 bytes;
};
inline constexpr Component kAvx{xcr0::kAvx, kHeaderEnd, 256}, kPkru{xcr0::kPkru, 2688, 8};
inline constexpr std::array kComponents{kAvx, kPkru};

constexpr u32 sizeOf(u64 components, bool isCompact) {
    u32 end = kHeaderEnd;
    for (const Component& each : kComponents) {
        if ((components & each.bit) != 0) {
            end = (isCompact ? end : each.offset) + each.bytes;
        }
    }
    return end;
}

// In an area that has room for those components.
constexpr u32 offsetOf(const Component& component, u64 components, bool isCompact) {
    return isCompact ? sizeOf(components & (component.bit - 1), true) : component.offset;
}

}  // namespace glassbox::x86::xsave
