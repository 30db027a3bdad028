#pragma once

#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// Configuration mechanism 1 for bus 0: the address register at CF8h, and the data window at CFCh.
class PciHost final : public emu::Device {
public:
    static constexpr u32 kPortCount = 8;
    static constexpr unsigned kSlotCount = 32, kFunctionCount = 8;

    void plug(unsigned slot, unsigned function, PciFunction& device) {
        space_.functions.at(slot * kFunctionCount + function) = &device;
    }
    bool isFree(unsigned slot, unsigned function) const;
    bool isEmpty(unsigned slot) const;
    // The same functions as PCI Express shows them in memory, with 4 KiB each.
    emu::BusTarget& configSpace() { return space_; }

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { address_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("address", address_); }

private:
    struct Space final : emu::BusTarget {
        u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
        u64 peek(u64 offset, unsigned bytes) override;
        void write(u64 offset, unsigned bytes, u64 value) override;
        // Null if the access reaches no function.
        PciFunction* selected(u64 offset, unsigned bytes) const;

        std::array<PciFunction*, std::size_t{kSlotCount} * kFunctionCount> functions{};
    };

    // In the space. Empty unless it is the data window's, and that is open.
    std::optional<u64> target(u64 offset) const;

    Space space_;
    u32 address_ = 0;
};

}  // namespace glassbox::devices
