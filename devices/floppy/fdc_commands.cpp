// The command set, and the commands that move no data (82077AA datasheet, section 5).

#include <algorithm>
#include <utility>

#include "devices/floppy/fdc.h"

namespace glassbox::devices {

namespace {
constexpr u8 kEquipmentCheck = 0x10, kHeadAndUnit = 0x07;
}  // namespace

struct Fdc::Command {
    u8 code, optionBits, length;
    void (Fdc::*run)();
};

void Fdc::takeCommandByte(u8 byte) {
    static constexpr std::array kCommands{
        Command{0x02, 0x60, 9, &Fdc::start<Job::Read>},  // READ TRACK: an image's sectors are in order.
        Command{0x03, 0x00, 3, &Fdc::specify},
        Command{0x04, 0x00, 2, &Fdc::senseDrive},
        Command{0x05, 0xc0, 9, &Fdc::start<Job::Write>},
        Command{0x06, 0xe0, 9, &Fdc::start<Job::Read>},
        Command{0x07, 0x00, 2, &Fdc::recalibrate},
        Command{0x08, 0x00, 1, &Fdc::senseInterrupt},
        Command{0x0a, 0x40, 2, &Fdc::start<Job::ReadId>},
        Command{0x0d, 0x40, 6, &Fdc::start<Job::Format>},
        Command{0x0e, 0x00, 1, &Fdc::dumpRegisters},
        Command{0x0f, 0x00, 3, &Fdc::seek},
        Command{0x10, 0x00, 1, &Fdc::version},
        Command{0x12, 0x00, 2, &Fdc::setPerpendicular},
        Command{0x13, 0x00, 4, &Fdc::configure},
        Command{0x14, 0x80, 1, &Fdc::lock},
        Command{0x16, 0xe0, 9, &Fdc::start<Job::Verify>},
        Command{0x8f, 0x40, 3, &Fdc::seekRelative},
    };
    command_.push_back(byte);
    const auto* command = std::ranges::find_if(
        kCommands, [this](const Command& row) { return (parameter(0) & ~row.optionBits) == row.code; });
    if (command == kCommands.end()) {
        log().unimplemented("command {:#x} is not supported", parameter(0));
        enter(Phase::Result, {kInvalid});
    } else if (command_.size() >= command->length) {
        (this->*command->run)();
        if (phase_ == Phase::Command) {
            command_.clear();
        }
    }
}

void Fdc::specify() { timings_ = {parameter(1), parameter(2)}; }

void Fdc::senseDrive() {
    constexpr u8 kAlwaysSet = 0x28, kTrack0 = 0x10, kWriteProtected = 0x40;
    const std::optional<Diskette>& drive = drives_[unit()];
    enter(Phase::Result, Bytes{}.le(1, kAlwaysSet | (parameter(1) & kHeadAndUnit) |
                                           (drive && cylinders_[unit()] == 0 ? kTrack0 : 0) |
                                           (drive && drive->isProtected() ? kWriteProtected : 0)));
}

void Fdc::senseInterrupt() {
    for (unsigned index = 0; index < kUnitCount; ++index) {
        if (unsensed_[index] != 0) {
            return enter(Phase::Result, {std::exchange(unsensed_[index], 0), cylinders_[index]});
        }
    }
    enter(Phase::Result, {kInvalid});
}

void Fdc::seekRelative() {
    const int from = cylinders_[unit()];
    moveHead(bitSet(parameter(0), 6) ? from + parameter(2) : std::max(from - parameter(2), 0));
}

// A drive that is not there never reports track 0.
void Fdc::moveHead(u8 cylinder) {
    const std::optional<Diskette>& drive = drives_[unit()];
    if (std::exchange(cylinders_[unit()], cylinder) != cylinder && drive && drive->isPresent()) {
        unstepped_ &= ~(1 << unit());
    }
    for (u8& status : unsensed_) {
        status = status >= kReadyChanged ? 0 : status;
    }
    unsensed_[unit()] = kSeekEnd | unit() | (!drive && cylinder == 0 ? kAbnormal | kEquipmentCheck : 0);
    interrupt(true);
}

void Fdc::dumpRegisters() {
    const u8 modes = (isLocked_ ? 0x80 : 0) | perpendicular_;
    enter(Phase::Result,
          Bytes{}.add(cylinders_).add(timings_).add({lastSector_, modes, configuration_, precompensation_}));
}

// The drives' bits are written only with OW.
void Fdc::setPerpendicular() {
    const u8 written = bitSet(parameter(1), 7) ? 0x3f : 0x03;
    perpendicular_ = (perpendicular_ & ~written) | (parameter(1) & written);
}

void Fdc::configure() {
    configuration_ = parameter(2) & 0x7f;
    precompensation_ = parameter(3);
}

void Fdc::lock() {
    isLocked_ = bitSet(parameter(0), 7);
    enter(Phase::Result, Bytes{}.le(1, isLocked_ ? 0x10 : 0));
}

}  // namespace glassbox::devices
