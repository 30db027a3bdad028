#pragma once

#include "devices/chipset/acpi_registers.h"
#include "devices/chipset/isa_bridge.h"

// Intel I/O Controller Hub 9 Family Datasheet, chapters 10 and 13.
namespace glassbox::devices {

// The chipset configuration registers, at RCBA, and those of power management that the PIIX4 lacks.
class Ich9Registers final : public emu::Device {
public:
    static constexpr u32 kRootComplexBytes = 0x4000;
    // From here on offsets count from PMBASE.
    static constexpr u32 kPowerOffset = kRootComplexBytes, kFirstOwnPort = 0x20, kPortCount = 0x80;
    static constexpr unsigned kFirstOwnSlot = 25, kPciBridgeSlot = 30;

    void onReroute(std::function<void()> listener) { rerouted_ = std::move(listener); }
    // DxxIR: four bits for each pin of one of the hub's own devices.
    u32 routesOf(unsigned slot) const { return routes_[slot - kFirstOwnSlot]; }

    // Before the first reset.
    void connectSmi(std::function<void()> raise) { raiseSmi_ = std::move(raise); }
    // GBL_SMI_EN then stays as it is.
    void lockSmi(bool isLocked) { isSmiLocked_ = isLocked; }
    void noteApmCommand();

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    template <unsigned kSlot>
    static emu::Register routeRow(u32 offset, std::string_view name);
    template <unsigned kSlot>
    u32 routes() const {
        return routesOf(kSlot);
    }
    template <unsigned kSlot>
    void setRoutes(u32 value) {
        routes_[kSlot - kFirstOwnSlot] = value;
        rerouted_();
    }

    u32 smiEnables() const;
    void setSmiEnables(u32 value);

    std::function<void()> rerouted_, raiseSmi_;
    std::array<u16, IsaBridge::kSlotCount - kFirstOwnSlot> routes_{};
    u32 apicControl_ = 0, generalControl_ = 0, eventsEnabled_ = 0;
    u32 smiEnables_ = 0, smiStatus_ = 0;
    bool isSmiLocked_ = false;
};

// Function 0 of device 31: the LPC bridge. PIRQA to PIRQH also reach pins 16 to 23 of the I/O APIC.
class Ich9Lpc final : public IsaBridge {
public:
    static constexpr unsigned kSlot = 31, kPirqCount = 8;

    // As it is after a reset. The slots that are not the hub's own are wired as on QEMU's board.
    static constexpr unsigned pirqOf(unsigned slot, unsigned pin) {
        if (slot < Ich9Registers::kFirstOwnSlot) {
            return kPinCount + (slot + pin) % kPinCount;
        }
        return slot == Ich9Registers::kPciBridgeSlot ? kPinCount + pin : pin;
    }

    // `own` must be reset and loaded before this.
    Ich9Lpc(emu::Bus& bus, Outputs outputs, Ich9Registers& own, OnAcpiMove onMove);

    emu::IrqLine sciLine() { return input(sciLevel_, 0, &Ich9Lpc::steer); }
    // Before the first reset.
    void connect(AcpiRegisters& block) { block_ = &block; }
    void connectSmi(std::function<void()> raise);

    void write(u64 offset, unsigned bytes, u64 value) override;
    void visitState(emu::StateVisitor& v) override;

private:
    void applyConfig() override;
    unsigned pirqAt(unsigned slot, unsigned pin) const override;
    u32 directLevels(u32 pirqLevels) const override;

    Ich9Registers& own_;
    AcpiRegisters* block_ = nullptr;
    OnAcpiMove onMove_;
    emu::Bus::WindowId rootComplex_;
    emu::Ports::WindowId blockPorts_, ownPorts_;
    u32 sciLevel_ = 0;
};

}  // namespace glassbox::devices
