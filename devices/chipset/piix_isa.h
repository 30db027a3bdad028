#pragma once

#include "devices/pci/pci_function.h"
#include "emu/irq_line.h"

namespace glassbox::devices {

// Function 0 of the 82371SB (PIIX3): the ISA bridge, which steers the four PCI interrupts onto ISA's lines.
class PiixIsa final : public PciFunction {
public:
    static constexpr unsigned kIrqCount = 16, kPirqCount = 4;
    static constexpr unsigned kFirstRoute = 0x60;  // PIRQRC[A:D]
    static constexpr u32 kRouteDisabled = 0x80;

    // Which PIRQ a slot's pin (0 for INTA#) is wired to.
    static constexpr unsigned pirqOf(unsigned slot, unsigned pin) { return (slot + pin + 3) % kPirqCount; }

    PiixIsa(emu::Bus& bus, std::array<emu::IrqLine, kIrqCount> outputs);

    emu::IrqLine isaLine(unsigned irq) { return input(isaLevels_, irq); }
    emu::IrqLine pciLine(unsigned slot, unsigned pin) { return input(slotLevels_[pirqOf(slot, pin)], slot); }

    void visitState(emu::StateVisitor& v) override;

private:
    emu::IrqLine input(u32& levels, unsigned bit);
    void applyConfig() override;

    std::array<emu::IrqLine, kIrqCount> outputs_;
    u32 isaLevels_ = 0, outputLevels_ = 0;
    std::array<u32, kPirqCount> slotLevels_{};
};

}  // namespace glassbox::devices
