// The registers and phases (82077AA datasheet, sections 2 and 4).

#include "devices/floppy/fdc.h"

#include <utility>

namespace glassbox::devices {

namespace {
constexpr u32 kBusy = 1 << 4, kNotDma = 1 << 5, kToHost = 1 << 6, kWantsAccess = 1 << 7;  // MSR
constexpr u32 kDiskChanged = 1 << 7, kSoftwareReset = 1 << 7;
}  // namespace

Fdc::Fdc(emu::Clock& clock, IsaDma& dma, emu::IrqLine irq)
    : clock_(clock), dma_(dma), irq_(std::move(irq)), timer_(clock, [this] { findSector(); }) {}

std::span<const emu::Register> Fdc::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(kDigitalOutput, "DOR", &Fdc::output_, &Fdc::setOutput).wide(1),
        readWrite(kTape, "TDR", &Fdc::tape_).wide(1).mask(3),
        readWrite(kMainStatus, "MSR/DSR", &Fdc::mainStatus, &Fdc::setRateSelect).wide(1),
        readWrite(kFifo, "FIFO", &Fdc::fifo, &Fdc::setFifo).wide(1).afterRead(&Fdc::advanceFifo),
        readWrite(kDigitalInput, "DIR/CCR", &Fdc::digitalInput, &Fdc::rate_).wide(1).mask(3),
    };
    return kRegisters;
}

void Fdc::reset() {
    output_ = tape_ = 0;
    rate_ = static_cast<u32>(Diskette::Rate::K250);
    cylinders_ = {};
    timings_ = {};
    unstepped_ = lowMask(kUnitCount);
    perpendicular_ = lastSector_ = 0;
    isLocked_ = false;
    restart();
}

void Fdc::visitState(emu::StateVisitor& v) {
    v("timer", timer_)("output", output_)("tape", tape_)("rate", rate_)("phase", phase_);
    v("command", command_)("buffer", buffer_)("position", position_)("isInterrupting", isInterrupting_);
    v("cylinders", cylinders_)("unsensed", unsensed_)("unstepped", unstepped_)("timings", timings_);
    v("configuration", configuration_)("precompensation", precompensation_)("perpendicular", perpendicular_);
    v("lastSector", lastSector_)("isLocked", isLocked_);
    v("job", job_)("place", place_)("sectorsDone", sectorsDone_);
    v.require(phase_ != Phase::Polled || position_ < buffer_.size());
}

void Fdc::setOutput(u32 value) {
    const bool wasInReset = isInReset();
    output_ = value;
    if (wasInReset || isInReset()) {
        restart();
    }
    interrupt(isInterrupting_);
}

void Fdc::setRateSelect(u32 value) {
    rate_ = value % 4;
    if ((value & kSoftwareReset) != 0) {
        restart();
    }
}

// Once out of reset, polling finds that each of the four drives has become ready.
void Fdc::restart() {
    constexpr u8 kFifoSettings = 0x2f, kGapAndWriteGate = 0x03;
    enter(Phase::Command);
    configuration_ = isLocked_ ? configuration_ & kFifoSettings : kDefaultConfiguration;
    precompensation_ = isLocked_ ? precompensation_ : 0;
    perpendicular_ &= ~kGapAndWriteGate;
    for (unsigned index = 0; index < kUnitCount; ++index) {
        unsensed_[index] = kReadyChanged | index;
    }
    interrupt(false);
    interrupt(!isInReset());
}

u32 Fdc::mainStatus() const {
    switch (phase_) {
        case Phase::Command: return isInReset() ? 0 : kWantsAccess | (command_.empty() ? 0 : kBusy);
        case Phase::Searching: return kBusy | (usesDma() ? 0 : kNotDma);
        case Phase::Polled: return kWantsAccess | kBusy | kNotDma | (takesData() ? 0 : kToHost);
        default: return kWantsAccess | kBusy | kToHost;
    }
}

u32 Fdc::digitalInput() const { return bitSet(unstepped_, output_ % kUnitCount) ? kDiskChanged : 0; }

u32 Fdc::fifo() const { return (mainStatus() & kToHost) != 0 ? littleEndian(buffer_, position_, 1) : 0; }

void Fdc::advanceFifo() {
    if ((mainStatus() & kToHost) == 0) {
        return log().error("read of the FIFO with nothing on offer");
    }
    interrupt(false);
    if (++position_ >= buffer_.size()) {
        if (phase_ == Phase::Result) {
            enter(Phase::Command);
        } else {
            finishSector(false);
        }
    } else if (phase_ == Phase::Polled) {
        interrupt(true);
    }
}

void Fdc::setFifo(u32 value) {
    if ((mainStatus() & (kWantsAccess | kToHost)) != kWantsAccess) {
        return log().error("write to the FIFO when nothing is wanted");
    }
    interrupt(false);
    if (phase_ == Phase::Command) {
        return takeCommandByte(value);
    }
    buffer_.at(position_) = value;
    if (++position_ == buffer_.size()) {
        finishSector(false);
    } else {
        interrupt(true);
    }
}

void Fdc::enter(Phase phase, Bytes buffer) {
    phase_ = phase;
    buffer_ = std::move(buffer);
    position_ = 0;
    timer_.fireAt(phase == Phase::Searching ? clock_.now() + kSectorTime : emu::kNever);
    if (phase == Phase::Command) {
        command_.clear();
    }
}

void Fdc::interrupt(bool isPending) {
    isInterrupting_ = isPending;
    irq_.set(isPending && isGateOpen());
}

}  // namespace glassbox::devices
