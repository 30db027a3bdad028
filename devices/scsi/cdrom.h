#pragma once

#include <memory>

#include "devices/scsi/cd_sector.h"
#include "devices/scsi/command_set.h"
#include "devices/storage/tray.h"

namespace glassbox::devices::scsi {

// A CD-ROM drive (SFF-8020i, SPC-2 and MMC-3) that holds one data track, or nothing if the medium is null.
class Cdrom final : public CommandSet {
public:
    static constexpr u32 kSectorBytes = cd::kDataBytes;
    // The drives on boards of revision 2 know fewer commands and check less, which their recordings rely on.
    enum class Kind : u8 { Scsi, Atapi, AtapiOfRevision2 };

    Cdrom(Link& link, std::shared_ptr<emu::Disk> medium, std::string serial, Kind kind = Kind::Scsi);

    void execute(Packet packet) override;
    bool readMedium(u64 offset, std::span<u8> into) override;
    Sense takeParameters(std::span<const u8> list) override;
    std::string describe() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    enum class MediaEvent : u8 { None = 0, Arrival = 2, Removal = 3 };
    // The bytes that a read takes of each whole sector.
    struct Fields {
        u16 first = cd::kSyncBytes + cd::kHeaderBytes, bytes = kSectorBytes;

        bool operator==(const Fields&) const = default;
    };
    static constexpr u8 kRead12 = 0xa8, kReadCdByTime = 0xb9;
    static constexpr u8 kTrayThatLocksAndEjects = 0x29;

    // cdrom.cpp: the drive itself.
    bool isRevision2() const { return kind_ == Kind::AtapiOfRevision2; }
    bool hasDisc() const { return medium_ != nullptr && !isOpen_ && (tray_ == nullptr || !tray_->isEmpty()); }
    void noteNewDisc();
    template <Sense kSense>
    void completeWith(Packet) {
        complete(kSense);
    }
    void requestSense(Packet packet);
    void inquire(Packet packet);
    void startOrStop(Packet packet);
    void lock(Packet packet);
    void getEvent(Packet packet);
    void tellMechanismStatus(Packet packet);

    // cdrom_disc.cpp: what is on the disc.
    u32 sectorCount() const;
    u32 addressOf(u64 sector, bool asTime) const;
    bool moveOver(u64 first, u64 count);
    void readFields(u64 first, u64 count, Fields fields);
    void readCapacity(Packet packet);
    void readSectors(Packet packet);
    void readCd(Packet packet);
    void readHeader(Packet packet);
    void seek(Packet packet);
    void verify(Packet packet);
    void playAudio(Packet packet);
    void readToc(Packet packet);
    void readFullToc(Packet packet);
    void readSubChannel(Packet packet);
    void readDiscInformation(Packet packet);
    void readTrackInformation(Packet packet);

    // cdrom_settings.cpp: features and mode pages.
    static std::vector<std::vector<u8>> defaultPages();
    Bytes capabilities() const;
    void getConfiguration(Packet packet);
    void senseMode(Packet packet);

    const std::shared_ptr<emu::Disk> medium_;
    Tray* const tray_;  // The medium, if that can be changed.
    const Kind kind_;
    u8 command_ = 0;  // For the packet in hand, as is the next.
    Fields fields_;
    bool isLocked_ = false, isOpen_ = false;
    bool needsAttention_ = false;  // The guest has yet to hear that a disc has come.
    MediaEvent event_ = MediaEvent::None;
    u32 headAt_ = 0;                                       // A sector.
    std::vector<std::vector<u8>> pages_ = defaultPages();  // Those that MODE SELECT can change.
};

}  // namespace glassbox::devices::scsi
