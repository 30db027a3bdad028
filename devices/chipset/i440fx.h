#pragma once

#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// The 82441FX host bridge. Its programmable attribute map lays RAM over the ROMs from C0000h to FFFFFh, for
// reads and for writes apart. There is no SMRAM.
class I440fx final : public PciFunction {
public:
    explicit I440fx(emu::Bus& bus);

private:
    void applyConfig() override;

    std::array<emu::Bus::WindowId, 13> shadows_{};  // Twelve of 16 KiB, then the BIOS's 64 KiB.
};

}  // namespace glassbox::devices
