#include "devices/watchdog/i6300esb.h"

#include <utility>

#include "devices/words.h"

namespace glassbox::devices {

namespace {

constexpr unsigned kConfiguration = 0x60, kLock = 0x68, kReload = 0x0c;
constexpr u32 kPreloadBits = 0xf'ffff, kReloads = 1 << 8, kTimedOut = 1 << 9;
constexpr std::array<u64, 2> kKeys{0x80, 0x86};
constexpr emu::Nanoseconds kPciClock{30};

}  // namespace

std::span<const emu::Register> EsbWatchdog::registers() const {
    using Self = EsbWatchdog;
    static const std::array kRegisters{
        emu::readWrite(0x00, "PV1", &Self::firstPreload_).mask(kPreloadBits),
        emu::readWrite(0x04, "PV2", &Self::secondPreload_).mask(kPreloadBits),
        emu::oneClears(0x08, "GIS", &Self::interruptStatus_),
        emu::readWrite(kReload, "RELOAD", &Self::reloadStatus, &Self::setReload),
    };
    return kRegisters;
}

std::vector<emu::Table> EsbWatchdog::decoded() const {
    return {
        {.title = "Watchdog",
         .columns = {"state", "stage", "ends"},
         .rows = {{joinWords({controls_.isEnabled ? "enabled" : "disabled",
                              wordIf(controls_.runsFree, "running free"),
                              wordIf(controls_.isSilent, "output off"), wordIf(hasTimedOut_, "has run out")}),
                   isInSecondStage_ ? "second" : "first", dueText(stageEnd_, clock_.now())}}}};
}

void EsbWatchdog::write(u64 offset, unsigned bytes, u64 value) {
    constexpr u64 kInterruptStatus = 0x08;
    if (offset == kReload && value == kKeys[0]) {
        keysSeen_ = 1;
    } else if (offset == kReload && value == kKeys[1] && keysSeen_ == 1) {
        keysSeen_ = 2;
    } else if (offset == kInterruptStatus || std::exchange(keysSeen_, 0) == kKeys.size()) {
        Device::write(offset, bytes, value);
    } else {
        log().error("write at offset {:#x}, which was not unlocked", offset);
    }
}

void EsbWatchdog::reset() {
    firstPreload_ = secondPreload_ = kPreloadBits;
    interruptStatus_ = keysSeen_ = 0;
    controls_ = {};
    startStage(false);
}

void EsbWatchdog::visitState(emu::StateVisitor& v) {
    v("timer", timer_)("stageEnd", stageEnd_)("controls", controls_)("firstPreload", firstPreload_);
    v("secondPreload", secondPreload_)("interruptStatus", interruptStatus_)("keysSeen", keysSeen_);
    v("isInSecondStage", isInSecondStage_)("hasTimedOut", hasTimedOut_);
}

void EsbWatchdog::setControls(const Controls& controls) {
    if (std::exchange(controls_, controls).isEnabled != controls.isEnabled) {
        startStage(false);
    }
}

u32 EsbWatchdog::reloadStatus() const { return hasTimedOut_ ? kTimedOut : 0; }

void EsbWatchdog::setReload(u32 value) {
    hasTimedOut_ &= (value & kTimedOut) == 0;
    if ((value & kReloads) != 0) {
        startStage(false);
    }
}

// The preload value is the top of a counter of 35 bits, or with the fast clock of 25. Running free, it has
// only the second stage.
void EsbWatchdog::startStage(bool isSecond) {
    isInSecondStage_ = isSecond || controls_.runsFree;
    const i64 preload = (isInSecondStage_ ? secondPreload_ : firstPreload_) & kPreloadBits;
    const emu::Nanoseconds span = ((preload + 1) << (controls_.isFast ? 5 : 15)) * kPciClock;
    stageEnd_ = controls_.isEnabled ? clock_.now() + span : emu::kNever;
    timer_.fireAt(controls_.runsFree ? emu::kNever
                                     : stageEnd_);  // That only toggles a pin that leads nowhere.
}

void EsbWatchdog::endStage() {
    if (!isInSecondStage_) {
        interruptStatus_ = 1;
        return startStage(true);
    }
    hasTimedOut_ = true;
    stageEnd_ = emu::kNever;
    if (!controls_.isSilent) {
        alarm_();
    }
}

EsbFunction::EsbFunction(emu::Bus& bus, EsbWatchdog& watchdog)
    : PciFunction(bus, {0x8086, 0x25ab, 0x08'8000}), watchdog_(watchdog) {
    addMemoryBar(0, EsbWatchdog::kBytes, watchdog);
    define(kConfiguration, 2, 0, 0x27);
    define(kLock, 1, 0, 0x07);
}

// Once its lowest bit is set, the lock register stays as it is until a reset.
void EsbFunction::write(u64 offset, unsigned bytes, u64 value) {
    const u32 before = config(kLock, 1);
    PciFunction::write(offset, bytes, value);
    if (bitSet(before, 0)) {
        PciFunction::write(kLock, 1, before);
    }
    const u32 lock = config(kLock, 1), configuration = config(kConfiguration, 2);
    watchdog_.setControls({.isEnabled = bitSet(lock, 1),
                           .runsFree = bitSet(lock, 2),
                           .isFast = bitSet(configuration, 2),
                           .isSilent = bitSet(configuration, 5)});
}

}  // namespace glassbox::devices
