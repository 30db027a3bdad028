#pragma once

#include "devices/vga/edid.h"
#include "devices/vga/vga.h"

namespace glassbox::devices::vga {

// BAR 2 of QEMU's standard VGA, as its docs/specs/standard-vga describes it: the monitor's EDID, the VGA's
// ports, the VBE registers without their index, and two registers more. It is also the card's screen.
class RegisterBar final : public emu::Device, public emu::Display {
public:
    static constexpr u32 kBytes = 0x1000;
    enum class Modes : u8 { All, VbeOnly };

    // With an empty EDID, that part reads as zeros.
    RegisterBar(Vga& card, Bytes edid, Modes modes) : card_(card), edid_(std::move(edid)), modes_(modes) {}

    // The screen that is shown until the guest sets a mode on this one.
    void standBefore(const emu::Display* former) { former_ = former; }
    emu::Picture capture() const override;

    std::span<const emu::Register> registers() const override;
    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;

private:
    bool isPort(u64 offset) const;
    u32 edidWord(unsigned index) const { return littleEndian(edid_, u64{4} * index, 4); }
    u32 vbe(unsigned index) const { return card_.vbeRegister(index); }
    void setVbe(unsigned index, u32 value) { card_.setVbeRegister(index, value); }
    u32 byteOrder() const;
    void setByteOrder(u32 value);

    Vga& card_;
    const Bytes edid_;
    const Modes modes_;
    const emu::Display* former_ = nullptr;
};

}  // namespace glassbox::devices::vga
