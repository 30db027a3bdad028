#pragma once

#include <optional>

#include "devices/ide/drive.h"

namespace glassbox::devices {

// A hard disk with CHS, 28-bit and 48-bit addresses, multiple mode, DMA, SMART and perhaps TRIM.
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
    bool executeSinceRevision3(u8 command);
    void restoreDefaults() override;
    void conclude(bool succeeded, bool byProgrammedInput) override;
    u64 sectorCount() const { return roundUp(medium()->size(), kSectorBytes) / kSectorBytes; }
    bool usesLba() { return isExtended_ || bitSet(taskFile(kDevice), 6); }
    std::optional<u64> address();
    void showAddress(u64 sector);
    void setGeometry();
    void monitorHealth();
    void askForRanges();
    bool trim(std::span<const u8> ranges);
    void start(const Access& access);
    void identify();

    Geometry geometry_{};
    u8 multiple_ = 0;          // Sectors in a block.
    bool isExtended_ = false;  // The command in hand has a 48-bit address.
    bool isTrimming_ = false;
    bool isSmartOn_ = true;
    std::array<u8, kSectorBytes> buffer_{};  // Of READ BUFFER and WRITE BUFFER.
};

}  // namespace glassbox::devices
