#pragma once

#include "devices/pci/pci_function.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// What Intel's south bridges share: the slots' pins are wired to a few PIRQs, and a register for each of
// those steers it onto one of ISA's lines.
class IsaBridge : public PciFunction {
public:
    static constexpr unsigned kIrqCount = 16, kSlotCount = 32, kPinCount = 4;
    static constexpr u32 kRouteDisabled = 0x80;
    // ISA's lines, then eight that only an I/O APIC has.
    using Outputs = std::array<emu::IrqLine, kIrqCount + 8>;

    // PIRQA to PIRQD, and PIRQE to PIRQH.
    static constexpr unsigned routeOffset(unsigned pirq) { return 0x60 + pirq / 4 * 8 + pirq % 4; }

    emu::IrqLine isaLine(unsigned irq) { return input(isaLevels_, irq, &IsaBridge::driveOutputs); }
    // Pin 0 is INTA#.
    emu::IrqLine pciLine(unsigned slot, unsigned function, unsigned pin) {
        return input(pinLevels_[slot][pin], function, &IsaBridge::steer);
    }

    void visitState(emu::StateVisitor& v) override;

protected:
    IsaBridge(emu::Bus& bus, const Identity& identity, unsigned pirqCount, Outputs outputs);

    void applyConfig() override { steer(); }
    void steer();
    emu::IrqLine input(u32& levels, unsigned bit, void (IsaBridge::*react)());

private:
    virtual unsigned pirqAt(unsigned slot, unsigned pin) const = 0;
    // The outputs that are raised by other means than the route registers.
    virtual u32 directLevels(u32 /*pirqLevels*/) const { return 0; }
    void driveOutputs();

    Outputs outputs_;
    u32 isaLevels_ = 0, steeredLevels_ = 0, outputLevels_ = 0;
    std::array<std::array<u32, kPinCount>, kSlotCount> pinLevels_{};  // A bit for each function.
};

// Function 0 of the 82371SB (PIIX3).
class PiixIsa final : public IsaBridge {
public:
    static constexpr unsigned kSlot = 1, kPirqCount = 4;

    static constexpr unsigned pirqOf(unsigned slot, unsigned pin) { return (slot + pin + 3) % kPirqCount; }

    PiixIsa(emu::Bus& bus, Outputs outputs);

private:
    unsigned pirqAt(unsigned slot, unsigned pin) const override { return pirqOf(slot, pin); }
};

}  // namespace glassbox::devices
