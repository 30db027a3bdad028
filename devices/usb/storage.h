#pragma once

#include "devices/scsi/unit.h"
#include "devices/usb/device.h"

namespace glassbox::devices::usb {

// A mass storage device with one SCSI unit (Bulk-Only Transport 1.0).
class Storage final : public Device {
public:
    Storage(scsi::Unit& unit, std::string serial);

    void visitState(emu::StateVisitor& v) override;

private:
    // After an invalid command, it is broken until the host resets it.
    enum class Phase : u8 { Command, DataIn, DataOut, Status, Broken };

    Reply serveClass(const Request& request, std::span<const u8> data) override;
    Result move(u8 endpointAddress, std::span<u8> data) override;
    void restart() override { phase_ = Phase::Command; }
    std::string remarks() const override;
    Result takeCommand(std::span<const u8> wrapper);
    Result moveData(std::span<u8> data);
    Result sendStatus(std::span<u8> data);

    scsi::Unit& unit_;
    Phase phase_ = Phase::Command;
    // Of the command in hand.
    u32 tag_ = 0;
    u32 hostBytesLeft_ = 0, residue_ = 0;  // What the host has yet to move, and what the unit has not.
};

}  // namespace glassbox::devices::usb
