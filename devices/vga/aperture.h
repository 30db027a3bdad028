#pragma once

#include "devices/vga/vga_state.h"
#include "emu/bus/device.h"

namespace glassbox::devices::vga {

// Video memory as the CPU sees it from A0000h to BFFFFh, through the sequencer and the graphics controller.
class Aperture final : public emu::Device {
public:
    static constexpr u64 kBase = 0xa'0000, kBytes = 0x2'0000;

    Aperture(const Registers& registers, emu::Ram& ram, u64 memoryOffset)
        : r_(registers), ram_(ram), memoryOffset_(memoryOffset) {}

    u64 read(u64 offset, unsigned bytes) override { return load(offset, bytes, latches_); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    bool takesDma() const override { return true; }
    void visitState(emu::StateVisitor& v) override { v("latches", latches_); }

private:
    // A byte from each plane, and which of them an access means.
    struct Cell {
        u64 ramOffset;
        unsigned readPlane, writePlanes;
    };

    std::optional<Cell> locate(u64 offset) const;
    u64 load(u64 offset, unsigned bytes, u32& latches) const;
    u32 combine(u8 byte) const;

    const Registers& r_;
    emu::Ram& ram_;
    u64 memoryOffset_;
    u32 latches_ = 0;
};

}  // namespace glassbox::devices::vga
