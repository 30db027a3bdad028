#pragma once

#include <optional>

#include "devices/ide/drive.h"

namespace glassbox::devices {

// A hard disk with CHS, 28-bit and 48-bit addresses, multiple mode and multiword DMA.
class AtaDisk final : public Drive {
public:
    static constexpr u32 kSectorBytes = 512;

    struct Geometry {
        u16 cylinders, heads, sectors;
    };
    static Geometry defaultGeometry(u64 bytes);

    using Drive::Drive;

    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Access;

    bool execute(u8 command) override;
    void conclude(bool succeeded, bool byProgrammedInput) override;
    u64 sectorCount() const { return roundUp(medium()->size(), kSectorBytes) / kSectorBytes; }
    std::optional<u64> address(bool isExtended);
    void start(const Access& access);
    void identify();

    Geometry geometry_{};
    u8 multiple_ = 0;  // Sectors in a block.
};

}  // namespace glassbox::devices
