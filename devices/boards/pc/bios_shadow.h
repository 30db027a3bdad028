#pragma once

#include "devices/boards/pc/pc.h"

namespace glassbox::devices::pc {

// A board without PCI has no chipset that could switch the top of the first MiB between ROM and RAM, though
// the BIOS keeps its data and the option ROMs there. So it is RAM, which gets a fresh copy of the BIOS at
// each reset.
class BiosShadow final : public emu::Device {
public:
    // The BIOS lies in the machine's RAM, at that offset.
    BiosShadow(emu::Bus& bus, u64 biosOffset, u64 biosBytes)
        : ram_(bus.ram()), bytes_(std::min(biosBytes, kBytes)), source_(biosOffset + biosBytes - bytes_) {
        bus.mapRam(kBase, kBytes, kBase);
    }

    void reset() override {
        const std::span<u8> shadow = ram_.modify(kBase, kBytes);
        std::ranges::fill(shadow, 0);
        std::ranges::copy(ram_.view(source_, bytes_), shadow.last(bytes_).begin());
    }

private:
    static constexpr u64 kBase = 0xc'0000, kBytes = kHighMemory - kBase;

    emu::Ram& ram_;
    const u64 bytes_, source_;
};

}  // namespace glassbox::devices::pc
