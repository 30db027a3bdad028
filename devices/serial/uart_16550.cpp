#include "devices/serial/uart_16550.h"

#include <array>
#include <utility>

namespace glassbox::devices {

namespace {

// IER
constexpr u32 kOnData = 1 << 0, kOnEmpty = 1 << 1, kOnLineStatus = 1 << 2, kOnModemStatus = 1 << 3;
// IIR
constexpr u32 kModemCause = 0, kNoCause = 1, kEmptyCause = 2, kDataCause = 4, kLineCause = 6,
              kTimeoutCause = 0xc;
// FCR
constexpr u32 kEnableFifos = 1 << 0, kClearReceiver = 1 << 1, kTriggerBits = 0xc0;
constexpr std::array<std::size_t, 4> kTriggerLevels{1, 4, 8, 14};
// LSR
constexpr u32 kDataReady = 1 << 0, kOverrun = 1 << 1, kTransmitterEmpty = 0x60;
// MSR
constexpr u32 kClearToSend = 1 << 4, kDataSetReady = 1 << 5, kRing = 1 << 6, kCarrier = 1 << 7;

constexpr std::chrono::microseconds kPausePerByte{10};
constexpr std::chrono::milliseconds kPauseAfterSetUp{1};
// A kernel's first steps may still call the BIOS, which would take the input for keystrokes.
constexpr std::chrono::milliseconds kPauseAfterHold{200};

}  // namespace

Uart16550::Uart16550(emu::Clock& clock, emu::InputQueue& inputs, emu::CharSink& output, emu::IrqLine irq,
                     emu::Channel channel)
    : clock_(clock),
      inputs_(inputs),
      channel_(channel),
      output_(output),
      irq_(std::move(irq)),
      pause_(clock, [this] { receive(); }) {
    inputs.onArrival(channel_, [this] { receive(); });
}

std::span<const emu::Register> Uart16550::registers() const {
    using namespace emu;
    using Self = Uart16550;
    static const std::array kRegisters{
        readWrite(0, "RBR/THR", &Self::data, &Self::setData).wide(1).afterRead(&Self::consume),
        readWrite(1, "IER", &Self::interruptEnable, &Self::setInterruptEnable).wide(1),
        readWrite(2, "IIR/FCR", &Self::identification, &Self::setFifoControl)
            .wide(1)
            .afterRead(&Self::acknowledgeTransmit),
        readWrite(3, "LCR", &Self::lineControl_).wide(1).then(&Self::restartLine),
        readWrite(4, "MCR", &Self::modemControl_, &Self::setModemControl).wide(1).mask(0x1f),
        readOnly(5, "LSR", &Self::lineStatus).wide(1).afterRead(&Self::clearOverrun),
        readOnly(6, "MSR", &Self::modemStatus).wide(1).afterRead(&Self::clearModemChanges),
        readWrite(7, "SCR", &Self::scratch_).wide(1),
    };
    return kRegisters;
}

void Uart16550::reset() {
    restartLine();
    divisor_ = 12;  // 9600 baud
    enabled_ = fifoControl_ = lineControl_ = modemControl_ = modemChanges_ = scratch_ = 0;
    hasOverrun_ = wantsData_ = false;
    driveLine();
}

void Uart16550::visitState(emu::StateVisitor& v) {
    v("pause", pause_)("received", received_)("burst", burst_)("divisor", divisor_)("enabled", enabled_);
    v("fifoControl", fifoControl_)("lineControl", lineControl_)("modemControl", modemControl_);
    v("modemChanges", modemChanges_)("scratch", scratch_)("hasOverrun", hasOverrun_);
    v("wantsData", wantsData_)("isHeld", isHeld_);
}

void Uart16550::holdInput(bool isHeld) {
    isHeld_ = isHeld;
    restartLine();
    pause_.fireAt(clock_.now() + kPauseAfterHold);
}

u32 Uart16550::cause() const {
    if ((enabled_ & kOnLineStatus) != 0 && hasOverrun_) {
        return kLineCause;
    }
    if ((enabled_ & kOnData) != 0 && !received_.empty()) {
        // The line is quiet as soon as a burst ends, so the time-out is immediate.
        return received_.size() >= kTriggerLevels[fifoControl_ >> 6] ? kDataCause : kTimeoutCause;
    }
    if ((enabled_ & kOnEmpty) != 0 && wantsData_) {
        return kEmptyCause;
    }
    return (enabled_ & kOnModemStatus) != 0 && modemChanges_ != 0 ? kModemCause : kNoCause;
}

bool Uart16550::isInterrupting() const { return cause() != kNoCause; }

void Uart16550::driveLine() { irq_.set(isInterrupting()); }

u32 Uart16550::modemInputs() const {
    if (!isLoopedBack()) {
        return kClearToSend | kDataSetReady | kCarrier;
    }
    return (bitSet(modemControl_, 0) ? kDataSetReady : 0) | (bitSet(modemControl_, 1) ? kClearToSend : 0) |
           (bitSet(modemControl_, 2) ? kRing : 0) | (bitSet(modemControl_, 3) ? kCarrier : 0);
}

u32 Uart16550::data() const {
    if (selectsDivisor()) {
        return divisor_ & 0xff;
    }
    return received_.empty() ? 0 : received_.front();
}

u32 Uart16550::lineStatus() const {
    return kTransmitterEmpty | (received_.empty() ? 0 : kDataReady) | (hasOverrun_ ? kOverrun : 0);
}

void Uart16550::setData(u32 byte) {
    if (selectsDivisor()) {
        divisor_ = (divisor_ & 0xff00) | byte;
        return;
    }
    wantsData_ = false;  // For an instant, which an edge-triggered controller needs to see.
    driveLine();
    if (!isLoopedBack()) {
        output_.put(byte);
    } else if (received_.size() < depth()) {
        received_.push_back(byte);
    } else {
        hasOverrun_ = true;
        received_.back() = hasFifos() ? received_.back() : byte;
    }
    wantsData_ = true;
    driveLine();
}

void Uart16550::setInterruptEnable(u32 value) {
    if (selectsDivisor()) {
        divisor_ = value << 8 | (divisor_ & 0xff);
        return;
    }
    wantsData_ = wantsData_ || (value & ~enabled_ & kOnEmpty) != 0;
    enabled_ = value & 0x0f;
    driveLine();
}

void Uart16550::setFifoControl(u32 value) {
    const bool clears = (((value ^ fifoControl_) & kEnableFifos) | (value & kClearReceiver)) != 0;
    fifoControl_ = (value & kEnableFifos) != 0 ? value & (kEnableFifos | kTriggerBits) : 0;
    if (clears && isLoopedBack()) {
        received_.clear();
    }
    restartLine();
}

void Uart16550::setModemControl(u32 value) {
    restartLine();
    const u32 before = modemInputs();
    modemControl_ = value;
    const u32 changed = before ^ modemInputs();
    modemChanges_ |= (changed & (before | ~kRing)) >> 4;  // Only the end of a ring counts.
    if (!isLoopedBack()) {
        received_.clear();
    }
    power_.set(bitField(value, 0, 2) == 0b11 && !isLoopedBack());
    driveLine();
}

void Uart16550::consume() {
    if (selectsDivisor() || received_.empty()) {
        return;
    }
    received_.erase(received_.begin());
    ++burst_;
    if (received_.empty()) {
        pause_.fireAt(clock_.now() + std::exchange(burst_, 0) * kPausePerByte);
    }
    driveLine();
}

void Uart16550::acknowledgeTransmit() {
    wantsData_ = wantsData_ && cause() != kEmptyCause;
    driveLine();
}

void Uart16550::clearOverrun() {
    if (std::exchange(hasOverrun_, false)) {
        driveLine();
    }
}

void Uart16550::clearModemChanges() {
    modemChanges_ = 0;
    driveLine();
}

void Uart16550::receive() {
    if (!pause_.isSet() && received_.empty() && !isLoopedBack() && !isHeld_) {
        received_ = inputs_.take(channel_, depth());
        driveLine();
    }
}

void Uart16550::restartLine() {
    if (!isLoopedBack()) {
        inputs_.putBack(channel_, std::exchange(received_, {}));
    }
    burst_ = 0;
    pause_.fireAt(clock_.now() + kPauseAfterSetUp);
    driveLine();
}

}  // namespace glassbox::devices
