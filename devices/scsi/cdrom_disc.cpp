// Cdrom: the commands about the disc, which has one session with one track of mode 1.

#include <algorithm>

#include "devices/scsi/cdrom.h"

namespace glassbox::devices::scsi {

namespace {

constexpr u8 kDataTrack = 0x14;  // ADR and CONTROL: Q tells the position, and the track holds data.
constexpr u8 kLeadOut = 0xaa, kDataMode = 1;

bool wantsTimes(std::span<const u8> packet) { return bitSet(packet[1], 1); }

}  // namespace

u32 Cdrom::sectorCount() const {
    return std::min<u64>(roundUp(medium_->size(), kSectorBytes) / kSectorBytes, UINT32_MAX);
}

// An image may be longer than a time can tell.
u32 Cdrom::addressOf(u64 sector, bool asTime) const {
    constexpr u64 kLatestTime = 0xff'3b'4a;
    const u64 time = cd::timeOfFrame(sector + cd::kPauseFrames);
    return !asTime ? sector : isRevision2() ? time : std::min(time, kLatestTime);
}

// The offset is into the chosen fields of all sectors, laid end to end.
bool Cdrom::readMedium(u64 offset, std::span<u8> into) {
    if (medium_ == nullptr) {
        return false;
    }
    if (fields_ == Fields{}) {
        return medium_->read(offset, into);
    }
    while (!into.empty()) {
        const u64 sector = offset / fields_.bytes, skipped = offset % fields_.bytes;
        Bytes data(kSectorBytes);
        if (!medium_->read(sector * kSectorBytes, data)) {
            return false;
        }
        const u64 count = std::min<u64>(into.size(), fields_.bytes - skipped);
        const Bytes whole = cd::wholeSector(sector, data);
        std::copy_n(&whole[fields_.first + skipped], count, into.begin());
        into = into.subspan(count);
        offset += count;
    }
    return true;
}

// Fails the command, and returns false, unless the disc has these sectors.
bool Cdrom::moveOver(u64 first, u64 count) {
    if (first + count > sectorCount()) {
        complete(Sense::OutOfRange);
        return false;
    }
    if (count != 0) {
        headAt_ = first + count - 1;
        link().setPower(Link::Power::Active);
    }
    return true;
}

void Cdrom::readFields(u64 first, u64 count, Fields fields) {
    if (moveOver(first, count)) {
        fields_ = fields.bytes != 0 ? fields : Fields{};
        link().sendMedium(first * fields.bytes, count * fields.bytes);
    }
}

void Cdrom::readCapacity(Packet) { answer(Bytes{}.be(4, sectorCount() - 1).be(4, kSectorBytes), 8); }

void Cdrom::readSectors(Packet packet) {
    const u64 count = packet[0] == kRead12 ? bigEndian(packet, 6, 4) : bigEndian(packet, 7, 2);
    readFields(bigEndian(packet, 2, 4), count, {});
}

// READ CD and READ CD MSF. Mode 1 has no sub-header, so asking for one adds nothing.
void Cdrom::readCd(Packet packet) {
    constexpr u8 kAnyType = 0, kMode1 = 2, kLastType = 5;
    const u8 type = bitField(packet[1], 2, 3);
    const bool sync = bitSet(packet[9], 7), header = bitSet(packet[9], 5), data = bitSet(packet[9], 4),
               correction = bitSet(packet[9], 3);
    const bool hasGap = (sync && !header) || (correction && !data);
    // The page of capabilities offers neither C2 pointers nor sub-channels.
    const bool wantsMore = bitField(packet[9], 1, 2) != 0 || bitField(packet[10], 0, 3) != 0;
    if (type > kLastType || hasGap || wantsMore) {
        return complete(Sense::InvalidField);
    }
    if (type != kAnyType && type != kMode1) {
        return complete(Sense::WrongKindOfTrack);
    }
    Fields fields;
    fields.first -= (sync ? cd::kSyncBytes : 0) + (header ? cd::kHeaderBytes : 0);
    fields.bytes =
        Fields{}.first - fields.first + (data ? kSectorBytes : 0) + (correction ? cd::kCorrectionBytes : 0);
    if (packet[0] != kReadCdByTime) {
        return readFields(bigEndian(packet, 2, 4), bigEndian(packet, 6, 3), fields);
    }
    const u64 start = cd::frameAtTime(bigEndian(packet, 3, 3)),
              end = cd::frameAtTime(bigEndian(packet, 6, 3));
    if (start > end || start < cd::kPauseFrames) {
        return complete(start > end ? Sense::InvalidField : Sense::OutOfRange);
    }
    readFields(start - cd::kPauseFrames, end - start, fields);
}

void Cdrom::readHeader(Packet packet) {
    if (const u64 sector = bigEndian(packet, 2, 4); moveOver(sector, 1)) {
        answer(Bytes{kDataMode}.zeros(3).be(4, addressOf(sector, wantsTimes(packet))), packet);
    }
}

void Cdrom::seek(Packet packet) {
    if (isRevision2() || moveOver(bigEndian(packet, 2, 4), 1)) {
        complete();
    }
}

void Cdrom::verify(Packet packet) {
    if (bitSet(packet[1], 1)) {
        complete(Sense::InvalidField);  // MMC has no comparing of bytes.
    } else if (moveOver(bigEndian(packet, 2, 4), bigEndian(packet, 7, 2))) {
        complete();
    }
}

// To play nothing is no error, even on a data track.
void Cdrom::playAudio(Packet packet) {
    constexpr u8 kPlay10 = 0x45, kPlayByTime = 0x47;
    const u64 length = packet[0] == kPlayByTime ? bigEndian(packet, 6, 3) - bigEndian(packet, 3, 3)
                       : packet[0] == kPlay10   ? bigEndian(packet, 7, 2)
                                                : bigEndian(packet, 6, 4);
    complete(length == 0 ? Sense::None : Sense::WrongKindOfTrack);
}

// SFF-8020i has the format in byte 9, and MMC in byte 2.
void Cdrom::readToc(Packet packet) {
    constexpr u8 kTracks = 0, kSessions = 1, kFull = 2;
    const u8 format =
        packet[2] % 16 != 0 && !isRevision2() ? packet[2] % 16 : packet[2] % 16 | packet[9] >> 6;
    if (format == kFull && !isRevision2()) {
        return readFullToc(packet);
    }
    const u8 firstTrack = format == kTracks ? packet[6] : 1;
    if (format > kSessions || (firstTrack > 1 && firstTrack != kLeadOut)) {
        return complete(Sense::InvalidField);
    }
    Bytes toc{1, 1};
    if (firstTrack != kLeadOut) {
        toc.add({0, kDataTrack, 1, 0}).be(4, addressOf(0, wantsTimes(packet)));
    }
    if (format == kTracks) {
        toc.add({0, kDataTrack, kLeadOut, 0}).be(4, addressOf(sectorCount(), wantsTimes(packet)));
    }
    answer(withLength(toc), packet);
}

// The entries of the lead-in's Q channel, which are always times.
void Cdrom::readFullToc(Packet packet) {
    constexpr u8 kSession = 1, kFirstTrack = 0xa0, kLastTrack = 0xa1, kStartOfLeadOut = 0xa2;
    if (packet[6] > kSession) {
        return complete(Sense::InvalidField);
    }
    Bytes toc{kSession, kSession};
    const auto describe = [&](u8 point, u32 time) {
        toc.add({kSession, kDataTrack, 0, point}).zeros(4).be(3, time);
    };
    describe(kFirstTrack, 1 << 16);
    describe(kLastTrack, 1 << 16);
    describe(kStartOfLeadOut, addressOf(sectorCount(), true));
    describe(1, addressOf(0, true));
    answer(withLength(toc), packet);
}

void Cdrom::readSubChannel(Packet packet) {
    constexpr u8 kPosition = 1, kCatalogueNumber = 2, kRecordingCode = 3, kNoAudioStatus = 0x15;
    constexpr u8 kDataTrackWithCode = 0x34;
    const u8 format = packet[3];
    Bytes data;
    if (!bitSet(packet[2], 6)) {
        // Only the header is wanted.
    } else if (format == kPosition) {
        const u32 absolute = addressOf(headAt_, wantsTimes(packet));
        const u32 inTrack = wantsTimes(packet) ? std::min<u64>(cd::timeOfFrame(headAt_), absolute) : headAt_;
        data.add({format, kDataTrack, 1, 1}).be(4, absolute).be(4, inTrack);
    } else if (format == kCatalogueNumber) {
        data.add({format}).zeros(19);  // The disc has none, and no code either.
    } else if (format == kRecordingCode && packet[6] == 1) {
        data.add({format, kDataTrackWithCode, 1}).zeros(17);
    } else {
        return complete(Sense::InvalidField);
    }
    answer(Bytes{0, kNoAudioStatus}.add(withLength(data)), packet);
}

void Cdrom::readDiscInformation(Packet packet) {
    constexpr u8 kComplete = 0x0e, kUnrestrictedUse = 0x20;
    if (bitField(packet[1], 0, 3) != 0) {
        return complete(Sense::InvalidField);
    }
    // The first track, the number of sessions, and the first and last track of the last.
    Bytes information{kComplete, 1, 1, 1, 1, kUnrestrictedUse};
    // A complete disc has no place for another lead-in or lead-out.
    answer(withLength(information.zeros(8).text("", 8, 0xff).zeros(10)), packet);
}

void Cdrom::readTrackInformation(Packet packet) {
    constexpr u8 kBySector = 0, kBySession = 2, kUninterruptedData = 4;
    const u8 kind = bitField(packet[1], 0, 2);
    const u64 number = bigEndian(packet, 2, 4);
    if (kind == kBySector && number >= sectorCount()) {
        return complete(Sense::OutOfRange);
    }
    if (kind > kBySession || (kind != kBySector && number != 1)) {
        return complete(Sense::InvalidField);
    }
    // Track 1 of session 1 starts at sector 0, and has no room left.
    Bytes information{1, 1, 0, kUninterruptedData, kDataMode, 0};
    answer(withLength(information.zeros(16).be(4, sectorCount()).zeros(8)), packet);
}

}  // namespace glassbox::devices::scsi
