#pragma once

#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// A PCI Express host bridge with bus 0 alone. As a bus target it is the memory-mapped configuration space
// (PCI Express Base 3.0, 7.2.2), in which each function has 4 KiB.
class EcamHost final : public emu::Device {
public:
    explicit EcamHost(emu::Bus& bus) : self_(bus) { plug(0, self_); }

    void plug(unsigned slot, PciFunction& device) {
        slots_.at(slot) = &device;
        device.allowBaseZero();
    }

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { self_.reset(); }
    void visitState(emu::StateVisitor& v) override { self_.visitState(v); }

private:
    struct Bridge final : PciFunction {
        explicit Bridge(emu::Bus& bus) : PciFunction(bus, {0x1b36, 0x0008, 0x06'00'00}) {}
    };

    // Null if the access reaches no function.
    PciFunction* selected(u64 offset, unsigned bytes) const;

    Bridge self_;
    std::array<PciFunction*, 32> slots_{};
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
