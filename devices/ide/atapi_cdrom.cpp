#include "devices/ide/atapi_cdrom.h"

#include <utility>

namespace glassbox::devices {

namespace {

constexpr u8 kReadSectors = 0x20, kPacket = 0xa0, kIdentifyPacketDevice = 0xa1;
constexpr u8 kIsCommand = 1 << 0, kToHost = 1 << 1;  // The interrupt reason, in the count register.
constexpr u32 kMostBlockBytes = 0xfffe;

}  // namespace

AtapiCdrom::AtapiCdrom(emu::Clock& clock, const std::shared_ptr<emu::Disk>& medium, const Options& options)
    : Drive(clock, medium, options),
      commands_(*this, medium, options.serial,
                options.isRevision2 ? scsi::Cdrom::Kind::AtapiOfRevision2 : scsi::Cdrom::Kind::Atapi) {}

void AtapiCdrom::reset() {
    Drive::reset();
    sense_ = Sense::None;
    commands_.reset();
}

void AtapiCdrom::visitState(emu::StateVisitor& v) {
    Drive::visitState(v);
    v("blockBytes", blockBytes_)("sense", sense_)("isInPacket", isInPacket_);
    commands_.visitState(v);
    v.require(blockBytes_ <= kMostBlockBytes);
}

void AtapiCdrom::showSignature() {
    Drive::showSignature();
    taskFile(kLbaMid) = 0x14;
    taskFile(kLbaHigh) = 0xeb;
}

bool AtapiCdrom::execute(u8 command) {
    isInPacket_ = command == kPacket;
    switch (command) {
        case kDeviceReset: softReset(); break;
        case kIdentifyPacketDevice: identify(); break;
        case kIdentifyDevice:
        case kReadSectors:
            showSignature();
            finish(kAborted);
            break;
        case kPacket: {
            const u32 limit = (taskFile(kLbaHigh) << 8 | (taskFile(kLbaMid) & 0xff)) & kMostBlockBytes;
            blockBytes_ = bitSet(taskFile(kFeatures), 0) ? 0 : limit == 0 ? kMostBlockBytes : limit;
            taskFile(kCount) = kIsCommand;
            begin({0, kPacketBytes, kPacketBytes, Kind::Packet});
            break;
        }
        default: return false;
    }
    return true;
}

void AtapiCdrom::identify() {
    constexpr u16 kRemovableWithPromptDrq = 0x85c0;
    Identity words{kRemovableWithPromptDrq};
    if (!isRevision2()) {
        words[82] = words[85] =
            0x4218;  // Supported, and enabled: NOP, DEVICE RESET, PACKET and power management.
        words[83] = words[84] = words[87] = 0x4000;
    }
    sendIdentity(words, "GLASSBOX CD-ROM");
}

void AtapiCdrom::announceBlock(u32 bytes) {
    if (isInPacket_) {
        taskFile(kCount) = transfer().isFromHost() ? 0 : kToHost;
        taskFile(kLbaMid) = bytes & 0xff;
        taskFile(kLbaHigh) = bytes >> 8;
        interrupt();
    }
}

void AtapiCdrom::conclude(bool succeeded, bool) {
    if (transfer().kind == Kind::Parameters) {
        endCommand(commands_.takeParameters(parameters()));
    } else if (isInPacket_) {
        endCommand(succeeded ? Sense::None : Sense::ReadError);
    }
}

void AtapiCdrom::endCommand(Sense sense) {
    sense_ = sense;
    taskFile(kCount) = kIsCommand | kToHost;
    finish(static_cast<u16>(sense) >> 8 << 4);
}

void AtapiCdrom::setPower(Power wanted) {
    switch (wanted) {
        case Power::Active: power().spinUp(); break;
        case Power::Standby: power().standBy(); break;
        case Power::Sleep: power().sleep(); break;
    }
}

}  // namespace glassbox::devices
