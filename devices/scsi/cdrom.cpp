// Cdrom: the table of commands, and those about the drive itself.

#include "devices/scsi/cdrom.h"

#include <algorithm>
#include <utility>

namespace glassbox::devices::scsi {

namespace {
constexpr u8 kCdRomType = 0x05;
}

Cdrom::Cdrom(Link& link, std::shared_ptr<emu::Disk> medium, std::string serial, Kind kind)
    : CommandSet(link, std::move(serial)),
      medium_(std::move(medium)),
      tray_(dynamic_cast<Tray*>(medium_.get())),
      kind_(kind) {
    if (tray_ == nullptr) {
        return;
    }
    tray_->setLockTest([this] { return isLocked_; });
    tray_->onChange([this](bool isNews) {
        if (isNews) {
            isOpen_ = false;
            noteNewDisc();
        }
    });
}

void Cdrom::noteNewDisc() {
    event_ = hasDisc() ? MediaEvent::Arrival : MediaEvent::Removal;
    needsAttention_ = hasDisc();
    headAt_ = 0;
}

void Cdrom::reset() {
    isLocked_ = isOpen_ = needsAttention_ = false;
    event_ = MediaEvent::None;
    headAt_ = 0;
    pages_ = defaultPages();
}

void Cdrom::visitState(emu::StateVisitor& v) {
    v("isLocked", isLocked_)("isOpen", isOpen_);
    if (!isRevision2()) {
        v("command", command_)("fields", fields_)("needsAttention", needsAttention_)("event", event_);
        v("headAt", headAt_)("pages", pages_);
        const auto sizeOf = [](const std::vector<u8>& page) { return page.size(); };
        v.require(std::ranges::equal(pages_, defaultPages(), {}, sizeOf, sizeOf));
    }
    v.require(fields_.bytes != 0 && fields_.first + fields_.bytes <= cd::kWholeBytes);
}

std::string Cdrom::describe() const {
    if (!hasDisc()) {
        return isOpen_ ? "an open CD-ROM drive" : "an empty CD-ROM drive";
    }
    return fmt::format("a CD-ROM of {} sectors{}", sectorCount(), isLocked_ ? ", locked" : "");
}

void Cdrom::execute(Packet packet) {
    // Each need includes the one before it.
    enum Need : u8 { kNothing, kNoUnitAttention, kDisc };
    struct Command {
        u8 code;
        Need need;
        void (Cdrom::*run)(Packet);
        bool isInRevision2 = false;
    };
    using Self = Cdrom;
    constexpr auto kSucceed = &Self::completeWith<Sense::None>;
    static constexpr std::array kCommands{
        Command{0x00, kDisc, kSucceed, true},  // TEST UNIT READY
        Command{0x01, kDisc, &Self::seek},     // REZERO UNIT, whose address is all zeros
        Command{0x03, kNothing, &Self::requestSense, true},
        Command{0x12, kNothing, &Self::inquire, true},
        Command{kModeSelect6, kNoUnitAttention, &Self::askForModePages},
        Command{kModeSense6, kNoUnitAttention, &Self::senseMode},
        Command{0x1b, kNoUnitAttention, &Self::startOrStop, true},
        Command{0x1e, kNoUnitAttention, &Self::lock, true},
        Command{0x25, kDisc, &Self::readCapacity, true},
        Command{0x28, kDisc, &Self::readSectors, true},
        Command{0x2b, kDisc, &Self::seek, true},
        Command{0x2f, kDisc, &Self::verify},
        Command{0x35, kDisc, kSucceed},  // SYNCHRONIZE CACHE
        Command{0x42, kDisc, &Self::readSubChannel},
        Command{0x43, kDisc, &Self::readToc, true},
        Command{0x44, kDisc, &Self::readHeader},
        Command{0x45, kDisc, &Self::playAudio},
        Command{0x46, kNothing, &Self::getConfiguration, true},
        Command{0x47, kDisc, &Self::playAudio},
        Command{0x4a, kNothing, &Self::getEvent, true},
        Command{0x4b, kDisc, &Self::completeWith<Sense::OutOfSequence>},  // PAUSE/RESUME: nothing plays.
        Command{0x4e, kDisc, kSucceed},                                   // STOP PLAY/SCAN
        Command{0x51, kDisc, &Self::readDiscInformation},
        Command{0x52, kDisc, &Self::readTrackInformation},
        Command{0x55, kNoUnitAttention, &Self::askForModePages},
        Command{0x5a, kNoUnitAttention, &Self::senseMode, true},
        Command{0xa5, kDisc, &Self::playAudio},
        Command{kRead12, kDisc, &Self::readSectors, true},
        Command{kReadCdByTime, kDisc, &Self::readCd},
        Command{0xbb, kNoUnitAttention, kSucceed, true},  // SET CD SPEED
        Command{0xbd, kNoUnitAttention, &Self::tellMechanismStatus},
        Command{0xbe, kDisc, &Self::readCd},
    };
    command_ = packet[0];
    const auto* command = std::ranges::find(kCommands, command_, &Command::code);
    if (command == kCommands.end() || (isRevision2() && !command->isInRevision2)) {
        link().guestLog().unimplemented("packet command {:#x} is not supported", command_);
        complete(Sense::UnknownCommand);
    } else if (command->need >= kNoUnitAttention && std::exchange(needsAttention_, false)) {
        complete(Sense::MediumChanged);
    } else if (command->need == kDisc && !hasDisc()) {
        complete(Sense::NoMedium);
    } else {
        (this->*command->run)(packet);
    }
}

void Cdrom::requestSense(Packet packet) {
    Sense sense = link().lastSense();
    if (sense == Sense::None && std::exchange(needsAttention_, false)) {
        sense = Sense::MediumChanged;
    }
    answer(senseData(sense, !isRevision2()), packet[4]);
}

void Cdrom::inquire(Packet packet) {
    const bool wantsVitalData = bitSet(packet[1], 0);
    if (isRevision2() ? wantsVitalData : !wantsVitalData && packet[2] != 0) {
        return complete(Sense::InvalidField);
    }
    if (wantsVitalData) {
        return tellVitalData(packet, kCdRomType);
    }
    // The version of the standard, and the format of this reply.
    const u16 versions = kind_ == Kind::Scsi ? 0x0502 : 0x0021;
    answer(Bytes{kCdRomType, 0x80}
               .be(2, versions)
               .le(4, 31)
               .text("GLASSBOX")
               .text("CD-ROM", 16, ' ')
               .text("1.0 "),
           isRevision2() ? packet[4] : bigEndian(packet, 3, 2));
}

void Cdrom::startOrStop(Packet packet) {
    const bool movesTray = bitSet(packet[4], 1), starts = bitSet(packet[4], 0), hadDisc = hasDisc();
    if (const u8 condition = packet[4] >> 4;
        condition != 0 && !isRevision2()) {  // It overrides those two bits.
        constexpr u8 kIdle = 2, kStandby = 3, kSleep = 5;
        switch (condition) {
            case kIdle: link().setPower(Link::Power::Active); break;
            case kStandby: link().setPower(Link::Power::Standby); break;
            case kSleep: link().setPower(Link::Power::Sleep); break;
            default: return complete(Sense::InvalidField);
        }
        return complete();
    }
    if (movesTray && !starts && isLocked_) {
        return complete(Sense::RemovalPrevented);
    }
    isOpen_ = movesTray ? !starts : isOpen_;
    if (isRevision2()) {
        return complete();
    }
    if (hasDisc() != hadDisc) {
        noteNewDisc();
    }
    complete(starts && !movesTray && !hasDisc() ? Sense::NoMedium : Sense::None);
}

// The persistent kind of lock is against the eject button, and there is none.
void Cdrom::lock(Packet packet) {
    if (!bitSet(packet[4], 1) || isRevision2()) {
        isLocked_ = bitSet(packet[4], 0);
    }
    complete();
}

void Cdrom::getEvent(Packet packet) {
    constexpr u8 kMediaClass = 4, kNoEvent = 0x80, kClasses = 1 << kMediaClass, kHeaderBytes = 4;
    if (!bitSet(packet[1], 0)) {
        return complete(Sense::InvalidField);  // It can only be polled.
    }
    if (!bitSet(packet[4], kMediaClass)) {
        return answer(withLength({kNoEvent, kClasses}), packet);
    }
    const u8 event = static_cast<u8>(event_), media = (hasDisc() ? 2 : 0) | (isOpen_ ? 1 : 0);
    if (bigEndian(packet, 7, 2) > kHeaderBytes) {
        event_ = MediaEvent::None;
    }
    answer(withLength({kMediaClass, kClasses, event, media, 0, 0}), packet);
}

void Cdrom::tellMechanismStatus(Packet packet) {
    constexpr u8 kDoorOpen = 1 << 4;
    answer(Bytes{0}.le(1, isOpen_ ? kDoorOpen : 0).be(3, headAt_).zeros(3), bigEndian(packet, 8, 2));
}

}  // namespace glassbox::devices::scsi
