#pragma once

#include "devices/pci/config_space.h"

namespace glassbox::devices {

// Configuration mechanism 1 for bus 0: the address register at CF8h, and the data window at CFCh.
class PciHost final : public emu::Device {
public:
    static constexpr u32 kPortCount = 8;

    void plug(unsigned slot, unsigned function, PciFunction& device) { space_.plug(slot, function, device); }
    PciConfigSpace& configSpace() { return space_; }

    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { address_ = 0; }
    void visitState(emu::StateVisitor& v) override { v("address", address_); }

private:
    // In the space. Empty unless it is the data window's, and that is open.
    std::optional<u64> target(u64 offset) const;

    PciConfigSpace space_;
    u32 address_ = 0;
};

}  // namespace glassbox::devices
