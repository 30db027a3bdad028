#pragma once

#include "devices/pci/pci_function.h"
#include "devices/vga/vga_state.h"
#include "emu/base/clock.h"
#include "emu/io/display.h"

namespace glassbox::devices::vga {

// The ports of a VGA with Bochs's VBE extensions. Its memory is a part of the machine's RAM, whose size is a
// power of two.
class Vga final : public emu::Device, public emu::Display {
public:
    // The VGA's ports are bytes, at their distance from 3B0h. The two VBE ports are words.
    static constexpr u32 kFirstPort = 0x3b0, kPortCount = 0x30;
    static constexpr u32 kVbePort = 0x1ce, kVbeOffset = kPortCount;

    Vga(emu::Clock& clock, emu::Ram& ram, u64 memoryOffset, u32 memoryBytes = kMemoryBytes)
        : clock_(clock), ram_(ram), memoryOffset_(memoryOffset), memoryBytes_(memoryBytes) {}

    void addPorts(emu::Ports& ports);
    u32 vbeRegister(unsigned index) const;
    void setVbeRegister(unsigned index, u32 value);

    const Registers& state() const { return r_; }
    emu::Picture capture() const override;

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    std::optional<u64> decode(u64 offset) const;
    void storeIndexed(std::span<u8> bank, u32 index, u8 value);

    u32 attributeIndex() const { return r_.attributeIndex; }
    u32 attribute() const;
    void writeAttribute(u32 value);
    u32 sequencer() const;
    void setSequencer(u32 value) { storeIndexed(r_.sequencer, sequencerIndex_, value); }
    u32 graphics() const;
    void setGraphics(u32 value) { storeIndexed(r_.graphics, graphicsIndex_, value); }
    u32 crtc() const;
    void setCrtc(u32 value);
    u32 switchSense() const { return 0x10; }
    u32 inputStatus() const;
    void expectAttributeIndex() { expectsAttributeData_ = false; }

    u32 paletteMask() const { return r_.paletteMask; }
    void setPaletteMask(u32 value) { r_.paletteMask = value; }
    u32 paletteState() const { return isReadingPalette_ ? 3 : 0; }
    u32 paletteIndex() const { return writePosition_ / 3; }
    void startPaletteRead(u32 index);
    void startPaletteWrite(u32 index);
    u32 palette() const { return r_.palette[readPosition_]; }
    void advancePaletteRead() { readPosition_ = (readPosition_ + 1) % r_.palette.size(); }
    void writePalette(u32 level);

    u32 vbe() const { return vbeRegister(vbeIndex_); }
    void setVbe(u32 value) { setVbeRegister(vbeIndex_, value); }
    u16 vbeLimit(unsigned index) const;
    void fitVbeMode();

    emu::Clock& clock_;
    emu::Ram& ram_;
    u64 memoryOffset_;
    u32 memoryBytes_;
    Registers r_;
    u32 miscellaneous_ = 0, featureControl_ = 0, enable_ = 0;
    u32 sequencerIndex_ = 0, graphicsIndex_ = 0, crtcIndex_ = 0, vbeIndex_ = 0;
    u32 readPosition_ = 0, writePosition_ = 0;  // In the palette.
    bool expectsAttributeData_ = false, isReadingPalette_ = false;
};

// The card on the PCI bus, with the ID that the VGA BIOS and Linux's bochs driver look for.
class PciCard final : public PciFunction {
public:
    static constexpr u32 kRomBytes = 0x1'0000;

    // Without `registers` it is the card's first revision, which has no BAR 2.
    PciCard(emu::Bus& bus, u64 memoryOffset, u32 memoryBytes, emu::BusTarget* registers, bool isPrimary);

    void addBios(u64 ramOffset) { addRom(kRomBytes, ramOffset); }
};

}  // namespace glassbox::devices::vga
