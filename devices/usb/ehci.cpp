// Ehci: the registers (chapter 2).

#include "devices/usb/ehci.h"

#include <algorithm>

#include "devices/words.h"

namespace glassbox::devices::usb {

namespace {

constexpr u32 kOperational = 0x20, kHostReset = 1 << 1, kHalted = 1 << 12, kIndexBits = 0x3fff;
// PORTSC
constexpr u32 kConnected = 1 << 0, kConnectChange = 1 << 1, kResume = 1 << 6, kSuspended = 1 << 7,
              kReset = 1 << 8, kIdleLine = 2 << 10, kPowered = 1 << 12, kCompanionOwns = 1 << 13,
              kWakeBits = 7 << 20;

}  // namespace

Ehci::Ehci(emu::Bus& bus, emu::Clock& clock) : Controller(bus, clock) {
    for (Port& port : ports_) {
        port.slowest = port.fastest = Speed::High;
    }
}

std::span<const emu::Register> Ehci::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        constant(0x00, "CAPLENGTH", kOperational).wide(2),
        constant(0x02, "HCIVERSION", 0x0100).wide(2),
        readOnly(0x04, "HCSPARAMS", &Ehci::structure),
        constant(0x08, "HCCPARAMS", 0x10),
        readWrite(kOperational + 0x00, "USBCMD", &Ehci::command_).mask(0x00ff'0073).then(&Ehci::obeyCommand),
        Register{kOperational + 0x04, "USBSTS", Register::ofDevice(&Ehci::status),
                 Register::ClearBits{Register::ofDevice(&Ehci::causes_)}}
            .then(&Ehci::driveLine),
        readWrite(kOperational + 0x08, "USBINTR", &Ehci::enabled_).mask(0x3f).then(&Ehci::driveLine),
        readWrite(kOperational + 0x0c, "FRINDEX", &Ehci::frameIndex, &Ehci::setFrameIndex).mask(kIndexBits),
        constant(kOperational + 0x10, "CTRLDSSEGMENT", 0),
        readWrite(kOperational + 0x14, "PERIODICLISTBASE", &Ehci::frameList_).mask(~0xfffU),
        readWrite(kOperational + 0x18, "ASYNCLISTADDR", &Ehci::asyncList_).mask(~0x1fU),
        readWrite(kOperational + 0x40, "CONFIGFLAG", &Ehci::isConfigured_, &Ehci::route).mask(1),
        readWrite(kOperational + 0x44, "PORTSC", &Ehci::portStatus, &Ehci::controlPort).words(kPortCount),
    };
    return kRegisters;
}

void Ehci::reset() {
    timer().cancel();
    command_ = 8 << 16;
    enabled_ = frameList_ = asyncList_ = isConfigured_ = frameIndex_ = briskPolls_ = 0;
    isRunning_ = false;
    countedAt_ = 0;
    for (unsigned index = 0; index < kPortCount; ++index) {
        portStatus_[index] = ports_[index].device != nullptr ? kConnected | kConnectChange : 0;
        ports_[index].isHandedOver = false;
        handOver(index, true);
    }
    causes_ = 0;
    driveLine();
}

void Ehci::visitState(emu::StateVisitor& v) {
    v("timer", timer())("command", command_)("causes", causes_)("enabled", enabled_)("frameList", frameList_);
    v("asyncList", asyncList_)("isConfigured", isConfigured_)("portStatus", portStatus_)("isRunning",
                                                                                         isRunning_);
    v("frameIndex", frameIndex_)("countedAt", countedAt_)("briskPolls", briskPolls_);
    for (unsigned index = 0; index < kPortCount; ++index) {
        v(fmt::format("isHandedOver{}", index), ports_[index].isHandedOver);
    }
    v.require(countedAt_ >= 0 && countedAt_ <= now().count());
}

std::vector<emu::Table> Ehci::decoded() const {
    emu::Table table = portTable("EHCI ports");
    for (unsigned index = 0; index < kPortCount; ++index) {
        const u32 status = portStatus(index);
        const char* state = (status & kCompanionOwns) != 0 ? "with the companion"
                            : (status & kPortEnabled) != 0 ? "enabled"
                                                           : "disabled";
        addPortRow(table, status, ports_[index].device,
                   joinWords({state, wordIf((status & kReset) != 0, "in reset"),
                              wordIf((status & kSuspended) != 0, "suspended")}));
    }
    table.note = whyIdle(isRunning_);
    if (table.note.empty()) {
        table.note = fmt::format("The periodic schedule is {}, and the asynchronous one is {}.",
                                 (command_ & kPeriodicOn) != 0 ? "on" : "off",
                                 (command_ & kAsyncOn) != 0 ? "on" : "off");
    }
    return {table};
}

u32 Ehci::structure() const {
    constexpr u32 kPortsOfCompanion = 2;
    const u32 shared =
        std::ranges::count_if(ports_, [](const Port& port) { return port.onHandOver != nullptr; });
    return kPortCount | (shared != 0 ? kPortsOfCompanion << 8 | shared / kPortsOfCompanion << 12 : 0);
}

void Ehci::obeyCommand() {
    if ((command_ & kHostReset) != 0) {
        return reset();
    }
    if (const bool runs = (command_ & kRun) != 0; runs != isRunning_) {
        setFrameIndex(frameIndex());
        isRunning_ = runs;
    }
    if (isRunning_) {
        workBy(now() + kMicroframe);
    } else {
        timer().cancel();
    }
}

// The schedules stop and start at once.
u32 Ehci::status() const {
    return causes_ | (isRunning_ ? 0 : kHalted) | (command_ & (kPeriodicOn | kAsyncOn)) << 10;
}

u32 Ehci::frameIndex() const {
    return (frameIndex_ + (isRunning_ ? (now() - emu::Nanoseconds{countedAt_}) / kMicroframe : 0)) &
           kIndexBits;
}

void Ehci::setFrameIndex(u32 index) {
    frameIndex_ = index;
    countedAt_ = now().count();
}

// 4.2
void Ehci::route(u32 isConfigured) {
    for (unsigned index = 0; index < kPortCount && isConfigured != isConfigured_; ++index) {
        handOver(index, isConfigured == 0);
    }
    isConfigured_ = isConfigured;
}

// To either controller, it is as if the device were plugged in or pulled out.
void Ehci::handOver(unsigned index, bool toCompanion) {
    Port& port = ports_[index];
    if (!port.onHandOver || port.isHandedOver == toCompanion) {
        return;
    }
    port.isHandedOver = toCompanion;
    portStatus_[index] &= kWakeBits;
    if (port.device != nullptr && !toCompanion) {
        portStatus_[index] |= kConnected | kConnectChange;
        causes_ |= kByPort;
        driveLine();
    }
    port.onHandOver();
}

u32 Ehci::portStatus(unsigned index) const {
    const u32 status = portStatus_[index];
    return status | kPowered | (ports_[index].isHandedOver ? kCompanionOwns : 0) |
           ((status & (kConnected | kPortEnabled | kReset)) == kConnected ? kIdleLine : 0);
}

// 2.3.9. Only the end of a reset enables a port, and only for a device of high speed.
void Ehci::controlPort(unsigned index, u32 value) {
    handOver(index, (value & kCompanionOwns) != 0 || isConfigured_ == 0);
    u32& status = portStatus_[index];
    const u32 ended = status & ~value;
    status &= ~((value & kConnectChange) | (~value & kPortEnabled) | kResume | kReset | kWakeBits);
    status |= value & (kReset | kWakeBits | ((status & kPortEnabled) != 0 ? kSuspended | kResume : 0));
    if ((value & kReset) != 0) {
        status &= ~kPortEnabled;
    }
    if ((ended & kResume) != 0 || (status & kPortEnabled) == 0) {
        status &= ~kSuspended;
    }
    if (usb::Device* device = ports_[index].device;
        (ended & kReset) != 0 && device != nullptr && !ports_[index].isHandedOver) {
        device->resetBus(Speed::High);
        status |= device->speed() == Speed::High ? kPortEnabled : 0;
    }
}

}  // namespace glassbox::devices::usb
