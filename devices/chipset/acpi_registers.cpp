#include "devices/chipset/acpi_registers.h"

#include "devices/button.h"
#include "devices/bytes.h"
#include "devices/timers/counter_cost.h"
#include "devices/timers/tick_rate.h"
#include "emu/io/front_panel.h"

namespace glassbox::devices {

namespace {

constexpr TickRate kTimerRate{3'579'545};
constexpr unsigned kTimerBits = 24;
constexpr u32 kTimerCarry = 1 << 0, kPowerButton = 1 << 8, kAllEvents = 0x0521;
constexpr u32 kSciEnabled = 1 << 0, kControlBits = 0x1c03, kSleepNow = 1 << 13;

}  // namespace

AcpiRegisters::AcpiRegisters(emu::Clock& clock, emu::IrqLine sci, std::function<void()> powerOff)
    : clock_(clock),
      sci_(std::move(sci)),
      powerOff_(std::move(powerOff)),
      carry_(clock, [this] { driveLine(); }) {}

void AcpiRegisters::addPowerButton(emu::InputQueue& inputs) {
    hasButton_ = true;
    onPress(inputs, emu::channel::kPowerButton, [this] {
        isPressed_ = true;
        driveLine();
    });
}

std::span<const emu::Register> AcpiRegisters::registers() const {
    using namespace emu;
    using Self = AcpiRegisters;
    static const std::array kRegisters{
        readWrite(kEventOffset, "PMSTS", &Self::status, &Self::clearStatus).wide(2),
        readWrite(kEventOffset + 2, "PMEN", &Self::enabled_).wide(2).mask(kAllEvents).then(&Self::driveLine),
        readWrite(kControlOffset, "PMCNTRL", &Self::control_)
            .wide(2)
            .mask(kControlBits | kSleepNow)
            .then(&Self::obeyControl),
        readOnly(kTimerOffset, "PMTMR", &Self::timer),
        readWrite(kApmOffset, "APMC", &Self::apmCommand_).wide(1).then(&Self::obeyApmCommand),
        readWrite(kApmOffset + 1, "APMS", &Self::apmStatus_).wide(1),
    };
    return kRegisters;
}

void AcpiRegisters::reset() {
    enabled_ = control_ = apmCommand_ = apmStatus_ = 0;
    clearStatus(kTimerCarry | kPowerButton);
}

void AcpiRegisters::visitState(emu::StateVisitor& v) {
    v("carry", carry_)("nextCarry", nextCarry_)("enabled", enabled_)("control", control_);
    v("apmCommand", apmCommand_)("apmStatus", apmStatus_);
    if (hasButton_) {
        v("isPressed", isPressed_);
    }
}

emu::AccessCost AcpiRegisters::costOf(u64 offset, bool isStore) const {
    return offset == kTimerOffset ? costOfCounter(clock_, isStore) : emu::AccessCost::overBus(isStore);
}

u32 AcpiRegisters::timer() const { return kTimerRate.ticksAt(clock_.now()) & lowMask(kTimerBits); }

u32 AcpiRegisters::status() const {
    return (clock_.now() >= nextCarry_ ? kTimerCarry : 0) | (isPressed_ ? kPowerButton : 0);
}

void AcpiRegisters::clearStatus(u32 bits) {
    isPressed_ = isPressed_ && (bits & kPowerButton) == 0;
    if ((bits & kTimerCarry) != 0) {  // It is set whenever the timer's top bit changes.
        nextCarry_ = kTimerRate.timeOf(roundUp(kTimerRate.ticksAt(clock_.now()) + 1, 1 << (kTimerBits - 1)));
    }
    driveLine();
}

void AcpiRegisters::obeyControl() {
    if ((control_ & kSleepNow) != 0) {
        if (const u64 type = bitField(control_, 10, 3); type == kSoftOff) {
            powerOff_();
        } else {
            log().error("sleep type {} is not in the ACPI tables", type);
        }
    }
    control_ &= kControlBits;
    driveLine();
}

// What firmware would do in SMM.
void AcpiRegisters::obeyApmCommand() {
    if (apmCommand_ == kEnableCommand) {
        control_ |= kSciEnabled;
    } else if (apmCommand_ == kDisableCommand) {
        control_ &= ~kSciEnabled;
    } else {
        commanded_();
    }
    driveLine();
}

void AcpiRegisters::driveLine() {
    carry_.fireAt((enabled_ & ~status() & kTimerCarry) != 0 ? nextCarry_ : emu::kNever);
    sci_.set((control_ & kSciEnabled) != 0 && (status() & enabled_) != 0);
}

}  // namespace glassbox::devices
