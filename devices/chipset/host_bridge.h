#pragma once

#include <optional>

#include "devices/chipset/smram.h"
#include "devices/pci/pci_function.h"

namespace glassbox::devices {

// What Intel's host bridges share: the programmable attribute map, which lays RAM over the ROMs from C0000h
// to FFFFFh, for reads and for writes apart, and SMRAM.
class HostBridge : public PciFunction {
public:
    // Before the first reset. See Smram.
    void addSmram(u64 smmSpace, u64 lowRamBytes);

    void write(u64 offset, unsigned bytes, u64 value) override;

protected:
    // Where its registers are.
    struct Layout {
        unsigned pam0, smram;
        bool hasExtendedSmram = false;  // ESMRAMC follows SMRAM.
    };

    HostBridge(emu::Bus& bus, const Identity& identity, const Layout& layout);

    void applyConfig() override;

private:
    Layout layout_;
    std::optional<Smram> smram_;
    std::array<emu::Bus::WindowId, 13> shadows_{};  // Twelve of 16 KiB, then the BIOS's 64 KiB.
};

// The 82441FX.
class I440fx final : public HostBridge {
public:
    explicit I440fx(emu::Bus& bus) : HostBridge(bus, {0x8086, 0x1237, 0x06'00'00, 2}, {0x59, 0x72}) {}
};

// The memory controller hub of the Q35 (Intel 3 Series Express Chipset Family, chapter 5).
class Mch final : public HostBridge {
public:
    // Is told where the configuration space is: with no bytes while it is closed.
    using OnMove = std::function<void(u64 base, u64 bytes)>;

    Mch(emu::Bus& bus, emu::BusTarget& configSpace, OnMove onMove);

private:
    void applyConfig() override;

    emu::BusTarget& configSpace_;
    emu::Bus::WindowId window_;
    OnMove onMove_;
};

}  // namespace glassbox::devices
