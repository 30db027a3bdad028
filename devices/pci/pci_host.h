#pragma once

#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// Configuration mechanism 1 for bus 0: the address register at CF8h, and the data window at CFCh.
class PciHost final : public emu::Device {
public:
    static constexpr u32 kPortCount = 8;

    void plug(unsigned slot, unsigned function, PciFunction& device) {
        functions_.at(slot * 8 + function) = &device;
    }

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { address_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("address", address_); }

private:
    // Null if the access reaches no function.
    PciFunction* selected(u64 offset, unsigned bytes) const;
    unsigned configOffset(u64 offset) const { return (address_ & 0xfc) + offset % 4; }

    std::array<PciFunction*, 256> functions_{};
    u32 address_ = 0;
};

}  // namespace glassbox::devices
