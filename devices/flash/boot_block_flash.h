#pragma once

#include <memory>

#include "emu/bus/device.h"
#include "emu/io/disk.h"

namespace glassbox::devices {

// A PC's firmware flash: one byte-wide chip with the 28F008's commands and blocks of 4 KiB. Every operation
// finishes at once, and goes through to the image. The contents lie in RAM, so that code can run from them.
class BootBlockFlash final : public emu::Device {
public:
    static constexpr u64 kBlockBytes = 4 << 10;

    // The board has put the image's contents at `ramOffset`.
    BootBlockFlash(emu::Bus& bus, u64 base, u64 ramOffset, std::shared_ptr<emu::Disk> image);

    // The contents can be read there too, whatever the chip is doing.
    void showAt(u64 base) {
        bus_.place(bus_.addWindow(emu::Bus::Layer::Over),
                   {.base = base, .bytes = image_->size(), .offset = ramOffset_, .takesWrites = false});
    }

    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    void obey(u8 command);
    void store(u64 offset, std::span<const u8> cells, u8 errorBit);
    void flush();

    emu::Bus& bus_;
    u64 base_, ramOffset_;
    std::shared_ptr<emu::Disk> image_;
    emu::Bus::WindowId array_;
    u8 command_ = 0;  // The latest. It decides what reads give, and what the next write is taken for.
    u8 status_ = 0;
    u8 unflushed_ = 0;  // The error bits of the changes that the image has yet to flush.
};

}  // namespace glassbox::devices
