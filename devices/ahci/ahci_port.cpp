// A port's registers (section 3.3), and the FISes that it receives.

#include "devices/ahci/ahci_port.h"

#include <utility>

#include "devices/ahci/fis.h"

namespace glassbox::devices {

namespace {

// PxCMD
constexpr u32 kPoweredAndSpunUp = 0b110, kOverrideList = 1 << 3, kReceiving = 1 << 14, kListRunning = 1 << 15;
constexpr u32 kWritableCommandBits = 0x0300'0019;
constexpr u64 kPioSetupPlace = 0x20, kRegisterFisPlace = 0x40;  // From PxFB.
constexpr u32 kNoTaskFile = 0x7f;
constexpr u32 kActiveAtFirstSpeed = 0x113, kOffline = 4;  // PxSSTS
constexpr u32 kInitialiseLink = 1;                        // PxSCTL.DET

}  // namespace

AhciPort::AhciPort(emu::Clock& clock, emu::Bus& bus)
    : clock_(clock), dma_(bus), timer_(clock, [this] { work(); }) {}

void AhciPort::attach(std::unique_ptr<Drive> drive) {
    drive_ = std::move(drive);
    drive_->useSerialLink();
    drive_->connect(log(), [this] { proceed(); });
}

std::span<const emu::Register> AhciPort::registers() const {
    using namespace emu;
    using Self = AhciPort;
    static const std::array kRegisters{
        readWrite(0x00, "PxCLB", &Self::listLow_).mask(~0x3ffU),
        readWrite(0x04, "PxCLBU", &Self::listHigh_),
        readWrite(0x08, "PxFB", &Self::fisLow_).mask(~0xffU),
        readWrite(0x0c, "PxFBU", &Self::fisHigh_),
        oneClears(0x10, "PxIS", &Self::events_).then(&Self::driveLine),
        readWrite(0x14, "PxIE", &Self::enabled_).mask(0x7dc0'007f).then(&Self::driveLine),
        readWrite(0x18, "PxCMD", &Self::command, &Self::control_)
            .mask(kWritableCommandBits)
            .then(&Self::obeyCommand),
        readOnly(0x20, "PxTFD", &Self::taskFile_),
        readOnly(0x24, "PxSIG", &Self::signature_),
        readOnly(0x28, "PxSSTS", &Self::linkStatus),
        readWrite(0x2c, "PxSCTL", &Self::linkControl_, &Self::setLinkControl).mask(0xfff),
        oneClears(0x30, "PxSERR", &Self::linkErrors_),
        readWrite(0x34, "PxSACT", &Self::active_, &Self::setActive),
        readWrite(0x38, "PxCI", &Self::issued_, &Self::issue),
    };
    return kRegisters;
}

void AhciPort::reset() {
    listLow_ = listHigh_ = fisLow_ = fisHigh_ = 0;
    if (drive_) {
        drive_->reset();
    }
    resetWithController();
}

void AhciPort::resetWithController() {
    events_ = enabled_ = control_ = linkControl_ = linkErrors_ = 0;
    stop();
    takeSignature();
    driveLine();
}

void AhciPort::visitState(emu::StateVisitor& v) {
    v("timer", timer_)("listLow", listLow_)("listHigh", listHigh_)("fisLow", fisLow_)("fisHigh", fisHigh_);
    v("events", events_)("enabled", enabled_)("control", control_)("taskFile", taskFile_);
    v("signature", signature_)("linkControl", linkControl_)("linkErrors", linkErrors_);
    v("active", active_)("issued", issued_)("lastSlot", lastSlot_)("progress", progress_);
    v("hasFailed", hasFailed_);
    if (drive_) {
        v("drive", *drive_);
    }
    v.require(lastSlot_ < kSlotCount && progress_.slot <= kNoSlot && (drive_ || !timer_.isSet()));
}

u32 AhciPort::command() const {
    return control_ | kPoweredAndSpunUp | lastSlot_ << 8 | (receivesFises() ? kReceiving : 0) |
           (isRunning() ? kListRunning : 0);
}

void AhciPort::obeyCommand() {
    if ((control_ & kOverrideList) != 0) {
        control_ &= ~kOverrideList;
        taskFile_ &= ~(Drive::kBusy | Drive::kDataRequest);
    }
    if (!isRunning()) {
        stop();
    }
}

void AhciPort::stop() {
    if (std::exchange(progress_, {}).slot != kNoSlot) {
        drive_->abort();
        taskFile_ = drive_->status();
    }
    active_ = issued_ = lastSlot_ = 0;
    hasFailed_ = false;
    timer_.cancel();
}

u32 AhciPort::linkStatus() const {
    return hasLink() ? kActiveAtFirstSpeed : linkControl_ % 16 == kOffline ? kOffline : 0;
}

void AhciPort::setLinkControl(u32 value) {
    if (std::exchange(linkControl_, value) % 16 != value % 16) {
        stop();
        takeSignature();
        taskFile_ |= drive_ && value % 16 == kInitialiseLink ? u32{Drive::kBusy} : 0;
    }
}

void AhciPort::issue(u32 slots) {
    if (!isRunning()) {
        return log().error("a command is issued while the port is stopped");
    }
    issued_ |= slots;
    schedule();
}

// A drive that has been reset says what kind it is.
void AhciPort::takeSignature() {
    taskFile_ = kNoTaskFile;
    signature_ = ~0U;
    if (hasLink()) {
        drive_->softReset();
        signature_ = 0;
        for (unsigned index = Drive::kLbaHigh; index >= Drive::kCount; --index) {
            signature_ = signature_ << 8 | drive_->readRegister(index, false);
        }
        receiveFis(fis::kToHost, false);
    }
}

void AhciPort::receiveFis(u8 type, bool interrupts) {
    const bool isPioSetup = type == fis::kPioSetup;
    const u8 status = drive_->status(), error = drive_->readRegister(Drive::kFeatures, false);
    Bytes contents(fis::kBytes);
    for (const fis::Field& field : fis::kTaskFile) {
        contents[field.offset] = drive_->readRegister(field.index, false);
        if (field.highOffset != 0 && field.index != Drive::kFeatures) {
            contents[field.highOffset] = drive_->readRegister(field.index, true);
        }
    }
    contents[fis::kType] = type;
    contents[fis::kFlags] =
        (interrupts ? fis::kInterrupts : 0) | (isPioSetup && !isWrite() ? fis::kReads : 0);
    contents[fis::kCommandOrStatus] = isPioSetup ? status | Drive::kDataRequest : status;
    if (isPioSetup) {
        contents[fis::kEndingStatus] = status;
        storeLittleEndian(contents, fis::kTransferCount, 2, progress_.pioBytes);
    }
    if (receivesFises() && dma_.isEnabled()) {
        dma_.write((u64{fisHigh_} << 32 | fisLow_) + (isPioSetup ? kPioSetupPlace : kRegisterFisPlace),
                   contents);
    }
    taskFile_ = error << 8 | status;
    raise(!interrupts ? 0 : isPioSetup ? u32{kPioSetupFis} : u32{kRegisterFis});
}

void AhciPort::raise(u32 events) {
    events_ |= events;
    driveLine();
}

}  // namespace glassbox::devices
