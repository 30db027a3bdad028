#pragma once

#include "devices/acpi/table_set.h"
#include "devices/boards/pc/pc.h"

namespace glassbox::devices::pc {

// What the tables describe.
struct AcpiFacts {
    // Where SeaBIOS puts what firmware is free to place.
    struct Places {
        u16 ports = 0x600;
        u32 configBase = 0xb000'0000, configBytes = 256 << 20;

        bool operator==(const Places&) const = default;
    };
    static constexpr std::array<u8, 3> kPciIrqs{5, 10, 11};

    const Chipset& chipset;
    u64 lowRamBytes;
    unsigned cpuCount;
    emu::Topology topology;
    std::vector<Bytes> isaDevices;  // Beside those that every board has.
    bool hasFloppy, hasHpet, hasPowerButton;
    Places places;
};

// The body of the DSDT. Its length does not depend on the places.
Bytes describeDevices(const AcpiFacts& facts);

// Keeps the tables in fw_cfg true to the chipset's registers, which firmware sets before it reads them.
class AcpiPublisher {
public:
    AcpiPublisher(FwCfg& fwCfg, const BoardConfig& config, const Chipset& chipset);

    void movePorts(u16 port);
    void moveConfigSpace(u64 base, u64 bytes);

private:
    void move(const AcpiFacts::Places& places);

    FwCfg& fwCfg_;
    AcpiFacts facts_;
    FwCfg::Key key_;
};

}  // namespace glassbox::devices::pc
