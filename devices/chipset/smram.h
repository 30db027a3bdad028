#pragma once

#include "emu/bus/bus.h"

namespace glassbox::devices {

// The RAM that a host bridge keeps for system-management mode (Intel 3 Series Express Chipset Family, 3.7).
class Smram {
public:
    static constexpr u8 kEnabled = 1 << 3, kLocked = 1 << 4, kOpen = 1 << 6;  // In the register SMRAM.
    static constexpr u8 kHasTopSegment = 1 << 0, kIsHigh = 1 << 7;            // In ESMRAMC.
    // QEMU's addition: the size of TSEG for which the chip has no meaning.
    static constexpr u32 kExtendedMebibytes = 16;

    // CPUs in SMM reach the addresses from `smmSpace` on. TSEG is at the end of the RAM below 4 GiB.
    Smram(emu::Bus& bus, u64 smmSpace, u64 lowRamBytes);
    Smram(const Smram&) = delete;

    void apply(u8 control, u8 extendedControl);

private:
    struct Hole final : emu::BusTarget {
        u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
        void write(u64 /*offset*/, unsigned /*bytes*/, u64 /*value*/) override {}
        u64 peek(u64 /*offset*/, unsigned bytes) override { return lowMask(8 * bytes); }
    };

    emu::Bus& bus_;
    u64 smmSpace_, lowRamBytes_;
    Hole hole_;
    emu::Bus::WindowId legacyInSmm_, legacyOpen_, topInSmm_, topHidden_;
};

}  // namespace glassbox::devices
