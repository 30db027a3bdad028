#pragma once

#include "devices/ide/drive.h"
#include "devices/scsi/cdrom.h"

namespace glassbox::devices {

// A CD-ROM drive on ATA: the packet protocol, which carries SCSI's commands.
class AtapiCdrom final : public Drive, private scsi::Link {
public:
    static constexpr u32 kSectorBytes = cd::kDataBytes;

    // The drive is empty if the medium is null.
    AtapiCdrom(emu::Clock& clock, const std::shared_ptr<emu::Disk>& medium, const Options& options);

    bool standsInForDevice1() const override { return isRevision2(); }
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    using Sense = scsi::Sense;

    void showSignature() override;
    bool execute(u8 command) override;
    void identify();
    void executePacket(scsi::Packet packet) override { commands_.execute(packet); }
    bool readMedium(u64 offset, std::span<u8> into) override { return commands_.readMedium(offset, into); }
    void announceBlock(u32 bytes) override;
    void conclude(bool succeeded, bool byProgrammedInput) override;

    void endCommand(Sense sense) override;
    void sendReply(Bytes reply) override { beginReply(std::move(reply), blockBytes_); }
    void sendMedium(u64 offset, u64 bytes) override { begin({offset, bytes, blockBytes_, Kind::Read}); }
    void receiveParameters(u32 bytes) override { beginParameters(bytes, blockBytes_); }
    Sense lastSense() const override { return sense_; }
    void setPower(Power wanted) override;
    const emu::GuestLog& guestLog() override { return log(); }

    scsi::Cdrom commands_;
    u32 blockBytes_ = 0;  // For the packet in hand.
    Sense sense_ = Sense::None;
    bool isInPacket_ = false;
};

}  // namespace glassbox::devices
