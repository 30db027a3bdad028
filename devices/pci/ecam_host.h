#pragma once

#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// A PCI Express host bridge with bus 0 alone. As a bus target it is the memory-mapped configuration space
// (PCI Express Base 3.0, 7.2.2), in which each function has 4 KiB.
class EcamHost final : public emu::Device {
public:
    static constexpr unsigned kSlots = 32, kFunctions = 8, kLines = 4;
    // The line that a pin, from 1 for INTA#, drives (PCI-to-PCI Bridge 1.2, table 9-1).
    static constexpr unsigned lineOf(unsigned slot, unsigned pin) { return (slot + pin - 1) % kLines; }

    explicit EcamHost(emu::Bus& bus, std::array<emu::IrqLine, kLines> lines = {})
        : self_(bus), lines_(std::move(lines)) {
        plug(0, 0, self_);
    }

    bool isTaken(unsigned slot, unsigned function) const { return slots_.at(slot).at(function) != nullptr; }
    void plug(unsigned slot, unsigned function, PciFunction& device);

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { self_.reset(); }
    void visitState(emu::StateVisitor& v) override {
        self_.visitState(v);
        v("raised", raised_);
    }

private:
    struct Bridge final : PciFunction {
        explicit Bridge(emu::Bus& bus) : PciFunction(bus, {0x1b36, 0x0008, 0x06'00'00}) {}
    };

    // Null if the access reaches no function.
    PciFunction* selected(u64 offset, unsigned bytes) const;

    Bridge self_;
    const std::array<emu::IrqLine, kLines> lines_;
    std::array<std::array<PciFunction*, kFunctions>, kSlots> slots_{};
    std::array<std::array<u8, kSlots>, kLines> raised_{};  // A bit for each function.
};

// What lies under the BARs in a bridge's windows: reads give all ones, and writes vanish.
class MasterAbort final : public emu::Device {
public:
    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64, unsigned bytes) override { return lowMask(8 * bytes); }
    void write(u64, unsigned, u64) override { log().error("write to PCI memory where nothing answers"); }
};

// Shows the I/O space in memory, for a CPU that has no port instructions.
class PortWindow final : public emu::Device {
public:
    explicit PortWindow(emu::Ports& ports) : ports_(ports) {}

    u64 read(u64 offset, unsigned bytes) override { return ports_.read(offset, std::min(bytes, 4U)); }
    // Ports cannot be looked at without effect.
    u64 peek(u64, unsigned bytes) override { return lowMask(8 * bytes); }
    void write(u64 offset, unsigned bytes, u64 value) override {
        ports_.write(offset, std::min(bytes, 4U), value);
    }

private:
    emu::Ports& ports_;
};

}  // namespace glassbox::devices
