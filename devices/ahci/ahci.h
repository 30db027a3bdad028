#pragma once

#include "devices/ahci/ahci_port.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// The memory registers of an AHCI controller (Serial ATA AHCI 1.3.1, section 3): its own, then its ports'.
class Ahci final : public emu::Device {
public:
    static constexpr unsigned kPortCount = 6;
    static constexpr u32 kBytes = 0x1000, kFirstPortOffset = 0x100;
    using Ports = std::array<AhciPort*, kPortCount>;

    explicit Ahci(const Ports& ports) : ports_(ports) {}

    // `remind` is called when the driver has acknowledged some ports, and others still ask.
    void connect(
        emu::IrqLine irq, std::function<void()> remind = [] {});
    const Ports& ports() const { return ports_; }

    std::span<const emu::Register> registers() const override;
    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { control_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("control", control_)("pending", pending_); }

private:
    // Null among the controller's own registers.
    AhciPort* portAt(u64 offset) const;
    u32 control() const;
    void obeyControl();
    void acknowledge(u32 ports);
    bool isInterrupting() const { return bitSet(control_, 1) && pending_ != 0; }
    void driveLine() { irq_.set(isInterrupting()); }

    Ports ports_;
    emu::IrqLine irq_;
    std::function<void()> remind_ = [] {};
    u32 control_ = 0;
    u32 pending_ = 0;  // A bit for each port. It clears when the port's own status does.
};

// Function 2 of the ICH9's device 31, in AHCI mode.
class Ich9Sata final : public PciFunction {
public:
    // On boards of revision 2 it has no MSI.
    Ich9Sata(emu::Bus& bus, Ahci& controller, bool hasMsi = true);
};

}  // namespace glassbox::devices
