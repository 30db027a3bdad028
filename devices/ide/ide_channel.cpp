#include "devices/ide/ide_channel.h"

#include <algorithm>
#include <utility>

namespace glassbox::devices {

namespace {

constexpr u32 kInterruptsOff = 1 << 1, kSoftReset = 1 << 2, kShowsPrevious = 1 << 7;  // Device control
constexpr u32 kStart = 1 << 0, kWritesMemory = 1 << 3;                                // BMICOM
constexpr u32 kActive = 1 << 0, kDmaError = 1 << 1, kInterrupted = 1 << 2, kDmaCapable = 0x60;  // BMISTA

}  // namespace

IdeChannel::IdeChannel(emu::Clock& clock, emu::Bus& bus, emu::IrqLine irq)
    : clock_(clock),
      dma_(bus, [this] { update(); }),
      irq_(std::move(irq)),
      transfer_(clock, [this] { runDma(); }) {}

void IdeChannel::attach(unsigned unit, std::unique_ptr<Drive> drive) {
    drive->connect(log(), [this] { update(); });
    drives_.at(unit) = std::move(drive);
}

void IdeChannel::forEachDrive(auto action) {
    for (const std::unique_ptr<Drive>& drive : drives_) {
        if (drive) {
            action(*drive);
        }
    }
}

std::span<const emu::Register> IdeChannel::registers() const {
    using namespace emu;
    using Self = IdeChannel;
    static const std::array kRegisters{
        readWrite(Drive::kFeatures, "TASKFILE", &Self::taskFile, &Self::setTaskFile)
            .bytes(6)
            .then(&Self::update),
        readWrite(Drive::kCommand, "STATUS/COMMAND", &Self::status, &Self::startCommand)
            .wide(1)
            .afterRead(&Self::acknowledge)
            .then(&Self::update),
        readWrite(kControlOffset, "ALTSTATUS/CONTROL", &Self::status, &Self::setControl)
            .wide(1)
            .then(&Self::update),
        readWrite(kBusMasterOffset, "BMICOM", &Self::dmaCommand_, &Self::setDmaCommand)
            .wide(1)
            .then(&Self::update),
        readWrite(kBusMasterOffset + 2, "BMISTA", &Self::dmaStatus_, &Self::setDmaStatus).wide(1),
        readWrite(kBusMasterOffset + 4, "BMIDTP", &Self::table_).mask(~3U),
    };
    return kRegisters;
}

void IdeChannel::reset() {
    unit_ = control_ = dmaCommand_ = dmaStatus_ = table_ = nextDescriptor_ = 0;
    forEachDrive([](Drive& drive) { drive.reset(); });
    update();
}

void IdeChannel::visitState(emu::StateVisitor& v) {
    v("dma", transfer_)("unit", unit_)("control", control_)("dmaCommand", dmaCommand_)("dmaStatus",
                                                                                       dmaStatus_);
    v("table", table_)("nextDescriptor", nextDescriptor_)("level", level_);
    forEachDrive([&](Drive& drive) { v(&drive == drives_[0].get() ? "drive0" : "drive1", drive); });
    v.require(unit_ < drives_.size() && (!transfer_.isSet() || selected() != nullptr));
}

// The cable moves whole words, even for an access of one byte.
u64 IdeChannel::peek(u64 offset, unsigned bytes) {
    return offset == 0 && selected() != nullptr ? selected()->peekData(bytes) : Device::peek(offset, bytes);
}

u64 IdeChannel::read(u64 offset, unsigned bytes) {
    if (offset != 0 || selected() == nullptr) {
        return Device::read(offset, bytes);
    }
    const u64 value = peek(offset, bytes);
    selected()->finishDataRead(std::max(bytes, 2U));
    update();
    return value;
}

void IdeChannel::write(u64 offset, unsigned bytes, u64 value) {
    if (offset != 0 || selected() == nullptr) {
        return Device::write(offset, bytes, value);
    }
    selected()->writeData(std::max(bytes, 2U), value);
    update();
}

// A disk answers for an absent device 1, but for its status.
u32 IdeChannel::taskFile(unsigned index) const {
    const Drive* drive = selected() != nullptr ? selected() : drives_[0].get();
    if (drive == nullptr || (drive != selected() && !drive->standsInForDevice1())) {
        return 0;
    }
    return drive->readRegister(Drive::kFeatures + index, (control_ & kShowsPrevious) != 0);
}

void IdeChannel::setTaskFile(unsigned index, u32 value) {
    control_ &= ~kShowsPrevious;
    forEachDrive([&](Drive& drive) { drive.writeRegister(Drive::kFeatures + index, value); });
    if (Drive::kFeatures + index == Drive::kDevice) {
        unit_ = bitField(value, 4, 1);
    }
}

u32 IdeChannel::status() const {
    if (selected() == nullptr) {
        return 0;
    }
    return (control_ & kSoftReset) != 0 ? u8{Drive::kBusy} : selected()->status();
}

void IdeChannel::acknowledge() {
    if (selected() != nullptr) {
        selected()->acknowledge();
        update();
    }
}

void IdeChannel::startCommand(u32 command) {
    control_ &= ~kShowsPrevious;
    acknowledge();
    if (command == Drive::kDiagnose) {
        setTaskFile(Drive::kDevice - Drive::kFeatures, 0);
        forEachDrive([this](Drive& drive) { drive.diagnose(&drive == selected()); });
    } else if ((status() & Drive::kBusy) != 0 && command != Drive::kDeviceReset) {
        log().error("command {:#x} while the drive is busy", command);
    } else if (selected() != nullptr) {
        selected()->startCommand(command);
    }
}

void IdeChannel::setControl(u32 value) {
    if ((value & kSoftReset) != 0) {
        setTaskFile(Drive::kDevice - Drive::kFeatures, 0);
        forEachDrive([](Drive& drive) { drive.softReset(); });
    }
    control_ = value;
}

void IdeChannel::setDmaCommand(u32 value) {
    if ((value & kStart) == 0) {
        dmaStatus_ &= ~kActive;
    } else if ((dmaCommand_ & kStart) == 0) {
        dmaStatus_ |= kActive;
        nextDescriptor_ = table_;
    }
    dmaCommand_ = value & (kStart | kWritesMemory);
}

void IdeChannel::setDmaStatus(u32 value) {
    dmaStatus_ = (dmaStatus_ & ~kDmaCapable & ~(value & (kDmaError | kInterrupted))) | (value & kDmaCapable);
}

// It stays active if the table describes more than the drive moves, and stops with no interrupt if less.
void IdeChannel::runDma() {
    Drive& drive = *selected();
    const auto fail = [this](std::string_view cause) {
        log().error("bus master: {}", cause);
        dmaStatus_ = (dmaStatus_ & ~kActive) | kDmaError;
    };
    if (drive.dmaWritesMemory() != ((dmaCommand_ & kWritesMemory) != 0)) {
        fail("its direction is not that of the command");
    }
    while ((dmaStatus_ & kActive) != 0 && drive.dmaBytesLeft() != 0) {
        std::array<u8, 8> descriptor{};
        dma_.read(std::exchange(nextDescriptor_, nextDescriptor_ + descriptor.size()), descriptor);
        const u64 address = littleEndian(descriptor, 0, 4) & ~u64{1};
        const u64 room = ((littleEndian(descriptor, 4, 2) & ~u64{1}) - 1) % 0x1'0000 + 1;
        std::vector<u8> data(std::min(room, drive.dmaBytesLeft()));
        if (drive.dmaWritesMemory()) {
            drive.moveByDma(data);
            dma_.write(address, data);
        } else {
            dma_.read(address, data);
            drive.moveByDma(data);
        }
        if (bitSet(descriptor[7], 7)) {
            dmaStatus_ &= data.size() == room ? ~kActive : ~0U;
        } else if (nextDescriptor_ % 0x1'0000 == 0) {
            fail("its table runs over a 64 KiB boundary");
        }
    }
    update();
}

void IdeChannel::update() {
    const Drive* drive = selected();
    const bool canMove =
        dma_.isEnabled() && (dmaStatus_ & kActive) != 0 && drive != nullptr && drive->dmaBytesLeft() != 0;
    if (canMove != transfer_.isSet()) {
        transfer_.fireAt(canMove ? clock_.now() + Drive::kAccessTime : emu::kNever);
    }
    const bool level = drive != nullptr && drive->wantsInterrupt() && (control_ & kInterruptsOff) == 0;
    if (level != std::exchange(level_, level)) {
        dmaStatus_ |= level ? kInterrupted : 0;
        irq_.set(level);
    }
}

}  // namespace glassbox::devices
