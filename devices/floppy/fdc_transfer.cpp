// The commands that reach the disk (82077AA datasheet, section 5.1).

#include "devices/floppy/fdc.h"

namespace glassbox::devices {

namespace {

// Where a command has its parameters.
enum Transfer : u8 { kCylinder = 2, kHead, kSector, kSize, kEndOfTrack, kVerifyCount = 8 };
enum Format : u8 { kFormatSize = 2, kFormatCount, kFiller = 5 };
constexpr u8 kSizeOf512 = 2, kIdBytes = 4;

// ST1
constexpr u8 kNoAddressMark = 0x01, kNotWritable = 0x02, kNoData = 0x04, kOverrun = 0x10, kDataError = 0x20,
             kEndOfCylinder = 0x80;

}  // namespace

// A sector is found by the cylinder that is named, wherever the head is.
void Fdc::startJob(Job job) {
    const u8 head = bitField(parameter(1), 2, 1);
    job_ = job;
    sectorsDone_ = 0;
    if (job == Job::ReadId || job == Job::Format) {
        place_ = {cylinders_[unit()], head, place_.sector};
        lastSector_ = job == Job::Format ? parameter(kFormatCount) : lastSector_;
    } else {
        place_ = {parameter(kCylinder), parameter(kHead), parameter(kSector)};
        lastSector_ = parameter(kEndOfTrack);
    }
    enter(Phase::Searching);
}

void Fdc::findSector() {
    const std::optional<Diskette>& drive = drives_[unit()];
    const bool isMfm = bitSet(parameter(0), 6);
    if (!drive || !drive->has({place_.cylinder, place_.head, 1}) || !isMfm ||
        rate_ != static_cast<u32>(drive->format().rate)) {
        return finish(kNoAddressMark);
    }
    if (job_ == Job::ReadId) {
        place_.sector = place_.sector % drive->format().sectors + 1;
        return finish();
    }
    if (takesData() && drive->isProtected()) {
        return finish(kNotWritable);
    }
    const bool isFormat = job_ == Job::Format;
    if (parameter(isFormat ? u8{kFormatSize} : u8{kSize}) != kSizeOf512 ||
        (!isFormat && !drive->has(place_))) {
        return finish(kNoData);
    }
    Bytes data(isFormat ? kIdBytes : Diskette::kSectorBytes);
    if (!takesData() && !drive->read(place_, data)) {
        return finish(kDataError);
    }
    enter(Phase::Polled, std::move(data));
    if (job_ == Job::Verify) {
        const bool isCounted = bitSet(parameter(1), 7);
        finishSector(isCounted && ++sectorsDone_ == parameter(kVerifyCount));
    } else if (!usesDma()) {
        interrupt(true);
    } else if (const auto moved = isGateOpen() ? dma_.transfer(kDmaChannel, buffer_) : IsaDma::Moved{};
               moved.bytes != 0) {
        finishSector(moved.isLast);
    } else {
        log().error("the DMA channel is not ready");
        finish(kOverrun);
    }
}

// Without a terminal count, running into the end of the cylinder counts as an error.
void Fdc::finishSector(bool isLast) {
    const std::optional<Diskette>& drive = drives_[unit()];
    if (!drive) {
        return finish(kNoAddressMark);
    }
    if (job_ == Job::Format) {
        return formatSector(*drive, isLast);
    }
    if (job_ == Job::Write && !drive->write(place_, buffer_)) {
        return finish(kNotWritable);
    }
    const bool goesOn = stepToNextSector(drive->format());
    if (isLast || !goesOn) {
        const bool endsWithTrack = job_ == Job::Verify && !bitSet(parameter(1), 7);
        return finish(isLast || endsWithTrack ? 0 : kEndOfCylinder);
    }
    enter(Phase::Searching);
}

// An image has no room for other IDs than the usual ones, in whatever order.
void Fdc::formatSector(const Diskette& diskette, bool isLast) {
    place_.sector = littleEndian(buffer_, 2, 1);
    if (!diskette.write(place_, Bytes(Diskette::kSectorBytes, parameter(kFiller)))) {
        return finish(kNotWritable);
    }
    if (isLast || ++sectorsDone_ == lastSector_) {
        finish();
    } else {
        enter(Phase::Searching);
    }
}

// Table 5-5. A BIOS names an end of track beyond the real one when it is asked to read that far. The chip
// would fail there, but programs written under QEMU expect the sectors that follow.
bool Fdc::stepToNextSector(const Diskette::Format& format) {
    const bool isMultiTrack = bitSet(parameter(0), 7);
    const bool runsOn = isMultiTrack && lastSector_ > format.sectors;
    if (place_.sector++ != (runsOn ? format.sectors : lastSector_)) {
        return true;
    }
    place_.sector = 1;
    if (isMultiTrack && place_.head == 0 && format.heads > 1) {
        place_.head = 1;
        return true;
    }
    place_.head = isMultiTrack ? 0 : place_.head;
    ++place_.cylinder;
    return runsOn;
}

// A floppy has no cache, so what was written is flushed.
void Fdc::finish(u8 status1) {
    const std::optional<Diskette>& drive = drives_[unit()];
    if (takesData() && drive && drive->isPresent() && !drive->flush()) {
        status1 |= kDataError;
    }
    const u8 status0 = (status1 != 0 ? kAbnormal : 0) | place_.head % 2 << 2 | unit();
    enter(Phase::Result, {status0, status1, 0, place_.cylinder, place_.head, place_.sector, kSizeOf512});
    interrupt(true);
}

}  // namespace glassbox::devices
