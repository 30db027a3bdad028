#include "devices/ide/atapi_cdrom.h"

#include <algorithm>

namespace glassbox::devices {

namespace {

constexpr u8 kReadSectors = 0x20, kPacket = 0xa0, kIdentifyPacketDevice = 0xa1;
constexpr u8 kIsCommand = 1 << 0, kToHost = 1 << 1;  // The interrupt reason, in the count register.
constexpr u32 kMostBlockBytes = 0xfffe;
constexpr u8 kRead12 = 0xa8;
constexpr u16 kRemovableWithPromptDrq = 0x85c0;  // The first word of the identity.

// Fills in a reply's first two bytes, which count the rest.
Bytes withLength(const Bytes& rest) { return Bytes{}.be(2, rest.size()).add(rest); }

}  // namespace

void AtapiCdrom::reset() {
    Drive::reset();
    sense_ = Sense::None;
    isLocked_ = isOpen_ = false;
}

void AtapiCdrom::visitState(emu::StateVisitor& v) {
    Drive::visitState(v);
    v("blockBytes", blockBytes_)("sense", sense_)("isInPacket", isInPacket_)("isLocked", isLocked_);
    v("isOpen", isOpen_);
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
        case kIdentifyPacketDevice: sendIdentity({kRemovableWithPromptDrq}, "GLASSBOX CD-ROM"); break;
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

void AtapiCdrom::announceBlock(u32 bytes) {
    if (isInPacket_) {
        taskFile(kCount) = kToHost;
        taskFile(kLbaMid) = bytes & 0xff;
        taskFile(kLbaHigh) = bytes >> 8;
    }
}

void AtapiCdrom::conclude(bool succeeded, bool) {
    if (isInPacket_) {
        complete(succeeded ? Sense::None : Sense::ReadError);
    }
}

void AtapiCdrom::complete(Sense sense) {
    sense_ = sense;
    taskFile(kCount) = kIsCommand | kToHost;
    finish(static_cast<u16>(sense) >> 8 << 4);
}

void AtapiCdrom::answer(Bytes reply, u64 mostBytes) {
    reply.resize(std::min<u64>(reply.size(), mostBytes));
    beginReply(std::move(reply), blockBytes_);
}

void AtapiCdrom::executePacket(Packet packet) {
    struct Command {
        u8 code;
        bool needsDisc;
        void (AtapiCdrom::*run)(Packet);
    };
    static constexpr std::array kCommands{
        Command{0x00, true, &AtapiCdrom::succeed},  // TEST UNIT READY
        Command{0x03, false, &AtapiCdrom::requestSense},
        Command{0x12, false, &AtapiCdrom::inquire},
        Command{0x1b, false, &AtapiCdrom::startOrStop},
        Command{0x1e, false, &AtapiCdrom::lock},
        Command{0x25, true, &AtapiCdrom::readCapacity},
        Command{0x28, true, &AtapiCdrom::readSectors},
        Command{0x2b, true, &AtapiCdrom::succeed},  // SEEK
        Command{0x43, true, &AtapiCdrom::readToc},
        Command{0x46, false, &AtapiCdrom::getConfiguration},
        Command{0x4a, false, &AtapiCdrom::getEvent},
        Command{0x5a, false, &AtapiCdrom::senseMode},
        Command{kRead12, true, &AtapiCdrom::readSectors},
        Command{0xbb, false, &AtapiCdrom::succeed},  // SET CD SPEED
    };
    const auto* command = std::ranges::find(kCommands, packet[0], &Command::code);
    if (command == kCommands.end()) {
        log().unimplemented("packet command {:#x} is not supported", packet[0]);
        complete(Sense::UnknownCommand);
    } else if (command->needsDisc && !hasDisc()) {
        complete(Sense::NoMedium);
    } else {
        (this->*command->run)(packet);
    }
}

u32 AtapiCdrom::sectorCount() const {
    return std::min<u64>(roundUp(medium()->size(), kSectorBytes) / kSectorBytes, UINT32_MAX);
}

void AtapiCdrom::requestSense(Packet packet) {
    const u16 code = static_cast<u16>(sense_);
    answer(Bytes{0x70, 0}.le(1, code >> 8).zeros(4).le(1, 10).zeros(4).le(1, code).zeros(5), packet[4]);
}

void AtapiCdrom::inquire(Packet packet) {
    if (bitSet(packet[1], 0)) {
        return complete(Sense::InvalidField);  // There is no vital product data.
    }
    answer(Bytes{0x05, 0x80, 0, 0x21, 31, 0, 0, 0}.text("GLASSBOX").text("CD-ROM", 16, ' ').text("1.0 "),
           packet[4]);
}

void AtapiCdrom::startOrStop(Packet packet) {
    const bool movesTray = bitSet(packet[4], 1), opens = !bitSet(packet[4], 0);
    if (movesTray && opens && isLocked_) {
        return complete(Sense::RemovalPrevented);
    }
    isOpen_ = movesTray ? opens : isOpen_;
    complete();
}

void AtapiCdrom::lock(Packet packet) {
    isLocked_ = bitSet(packet[4], 0);
    complete();
}

void AtapiCdrom::readCapacity(Packet) { answer(Bytes{}.be(4, sectorCount() - 1).be(4, kSectorBytes), 8); }

void AtapiCdrom::readSectors(Packet packet) {
    const u64 first = bigEndian(packet, 2, 4);
    const u64 count = packet[0] == kRead12 ? bigEndian(packet, 6, 4) : bigEndian(packet, 7, 2);
    if (first + count > sectorCount()) {
        return complete(Sense::OutOfRange);
    }
    begin({first * kSectorBytes, count * kSectorBytes, blockBytes_, Kind::Read});
}

void AtapiCdrom::readToc(Packet packet) {
    constexpr u8 kTracks = 0, kSessions = 1, kDataTrack = 0x14, kLeadOut = 0xaa;
    const u8 format = packet[2] % 16 | packet[9] >> 6, firstTrack = format == kTracks ? packet[6] : 1;
    if (format > kSessions || (firstTrack > 1 && firstTrack != kLeadOut)) {
        return complete(Sense::InvalidField);
    }
    Bytes toc{1, 1};
    const auto describe = [&](u8 track, u64 sector) {
        constexpr u64 kPerSecond = 75;
        const u64 frame = sector + 2 * kPerSecond;
        const u64 time = frame / kPerSecond / 60 << 16 | frame / kPerSecond % 60 << 8 | frame % kPerSecond;
        toc.add({0, kDataTrack, track, 0}).be(4, bitSet(packet[1], 1) ? time : sector);
    };
    if (firstTrack != kLeadOut) {
        describe(1, 0);
    }
    if (format == kTracks) {
        describe(kLeadOut, sectorCount());
    }
    answer(withLength(toc), bigEndian(packet, 7, 2));
}

void AtapiCdrom::getConfiguration(Packet packet) {
    constexpr u16 kCdRomProfile = 0x0008;
    Bytes rest = Bytes(2).be(2, hasDisc() ? kCdRomProfile : 0);
    if (bigEndian(packet, 2, 2) == 0) {  // The list of profiles is the only feature.
        rest.add({0, 0, 0b11, 4}).be(2, kCdRomProfile).add({hasDisc(), 0});
    }
    answer(Bytes(2).add(withLength(rest)), bigEndian(packet, 7, 2));
}

void AtapiCdrom::getEvent(Packet packet) {
    constexpr u8 kMediaClass = 4, kNoEvent = 0x80, kClasses = 1 << kMediaClass;
    if (!bitSet(packet[1], 0)) {
        return complete(Sense::InvalidField);  // It can only be polled.
    }
    const u8 media = (hasDisc() ? 2 : 0) | (isOpen_ ? 1 : 0);
    const Bytes event = bitSet(packet[4], kMediaClass) ? Bytes{kMediaClass, kClasses, 0, media, 0, 0}
                                                       : Bytes{kNoEvent, kClasses};
    answer(withLength(event), bigEndian(packet, 7, 2));
}

void AtapiCdrom::senseMode(Packet packet) {
    constexpr u8 kCapabilities = 0x2a, kAllPages = 0x3f;
    constexpr u8 kTrayThatLocksAndEjects = 0x29;
    constexpr u16 kKilobytesPerSecond = 706;
    if (const u8 page = packet[2] & kAllPages; page != kCapabilities && page != kAllPages) {
        return complete(Sense::InvalidField);
    }
    Bytes pages(6);
    pages.add({kCapabilities, 18}).zeros(4).le(2, kTrayThatLocksAndEjects | (isLocked_ ? 2 : 0));
    pages.be(2, kKilobytesPerSecond).zeros(4).be(2, kKilobytesPerSecond).zeros(4);
    answer(withLength(pages), bigEndian(packet, 7, 2));
}

}  // namespace glassbox::devices
