// Xhci: the registers (chapter 5), and the interrupts.

#include "devices/usb/xhci.h"

#include <algorithm>

namespace glassbox::devices::usb {

namespace {

constexpr u32 kProtocols = 0x20, kOperational = 0x40, kRuntime = 0x1000, kDoorbells = 0x2000;
// USBCMD and USBSTS
constexpr u32 kHostReset = 1 << 1, kInterruptsOn = 1 << 2, kSave = 1 << 8, kRestore = 1 << 9,
              kTellsOfWraps = 1 << 10;
constexpr u32 kEventInterrupt = 1 << 3, kRestoreError = 1 << 10;
constexpr u32 kMicroframesInWrap = 1 << 14;

}  // namespace

Xhci::Xhci(emu::Bus& bus, emu::Clock& clock, unsigned usb2Ports, unsigned usb3Ports)
    : Controller(bus, clock),
      usb2Ports_(usb2Ports),
      usb3Ports_(usb3Ports),
      sockets_(std::max(usb2Ports, usb3Ports)),
      registers_(layOutRegisters()),
      wrap_(clock,
            [this] {
                post(Trb::event(Trb::kWrapEvent, 0));
                driveInterrupts();
                armWrap();
            }),
      portStatus_(usb2Ports + usb3Ports),
      portPower_(usb2Ports + usb3Ports) {
    for (unsigned index = 0; index < sockets_.size(); ++index) {
        sockets_[index] = {.slowest = index < usb2Ports ? Speed::Full : Speed::Super,
                           .fastest = index < usb3Ports ? Speed::Super : Speed::High,
                           .wake = [this] { schedule(now() + kLatency); }};
    }
}

std::vector<emu::Register> Xhci::layOutRegisters() const {
    using namespace emu;
    constexpr u32 kWideAddresses = 1 << 0, kNoSecondaryStreams = 1 << 7, kSegmentsExponent = 15;
    constexpr u32 kUsb = 0x2042'5355, kProtocolId = 2;
    const u32 ports = usb2Ports_ + usb3Ports_;
    return {
        constant(0x00, "CAPLENGTH", kOperational).wide(2),
        constant(0x02, "HCIVERSION", 0x0100).wide(2),
        constant(0x04, "HCSPARAMS1", kSlotCount | kInterrupterCount << 8 | ports << 24),
        constant(0x08, "HCSPARAMS2", kSegmentsExponent << 4),
        constant(0x0c, "HCSPARAMS3", 0),
        constant(0x10, "HCCPARAMS", kWideAddresses | kNoSecondaryStreams | kProtocols / 4 << 16),
        constant(0x14, "DBOFF", kDoorbells),
        constant(0x18, "RTSOFF", kRuntime),
        constant(0x1c, "HCCPARAMS2", 0),
        // 7.2: which ports speak which protocol.
        constant(kProtocols + 0x00, "USB2", 0x0200'0400 | kProtocolId),
        constant(kProtocols + 0x04, "USB2.name", kUsb),
        constant(kProtocols + 0x08, "USB2.ports", (usb3Ports_ + 1) | usb2Ports_ << 8),
        constant(kProtocols + 0x0c, "USB2.slots", 0),
        constant(kProtocols + 0x10, "USB3", 0x0300'0000 | kProtocolId),
        constant(kProtocols + 0x14, "USB3.name", kUsb),
        constant(kProtocols + 0x18, "USB3.ports", 1 | usb3Ports_ << 8),
        constant(kProtocols + 0x1c, "USB3.slots", 0),
        readWrite(kOperational + 0x00, "USBCMD", &Xhci::command_).mask(0xf0f).then(&Xhci::obeyCommand),
        readWrite(kOperational + 0x04, "USBSTS", &Xhci::status, &Xhci::acknowledge),
        constant(kOperational + 0x08, "PAGESIZE", 1),
        readWrite(kOperational + 0x14, "DNCTRL", &Xhci::notifications_).mask(0xffff),
        readWrite(kOperational + 0x18, "CRCR", &Xhci::commandRing, &Xhci::setCommandRing).words(2),
        readWrite(kOperational + 0x30, "DCBAAP", &Xhci::contextTable, &Xhci::setContextTable).words(2),
        readWrite(kOperational + 0x38, "CONFIG", &Xhci::configuration_).mask(0xff),
        readWrite(kOperational + 0x400, "Port", &Xhci::portWord, &Xhci::setPortWord).words(4 * ports),
        readOnly(kRuntime, "MFINDEX", &Xhci::microframe),
        readWrite(kRuntime + 0x20, "Interrupter", &Xhci::interrupterWord, &Xhci::setInterrupterWord)
            .words(Interrupter::kWords * kInterrupterCount),
        writeOnly(kDoorbells, "Doorbell", &Xhci::ring).words(1 + kSlotCount),
    };
}

void Xhci::reset() {
    timer().cancel();
    wrap_.cancel();
    command_ = status_ = notifications_ = configuration_ = 0;
    commandRing_ = contextTable_ = 0;
    isCommandRingRunning_ = hasCommands_ = false;
    startedAt_ = 0;
    interrupters_ = {};
    slots_ = {};
    endpoints_.clear();
    for (unsigned index = 0; index < portCount(); ++index) {
        connectPort(index);
    }
    driveInterrupts();
}

void Xhci::visitState(emu::StateVisitor& v) {
    v("timer", timer())("wrap", wrap_)("command", command_)("status", status_)("notifications",
                                                                               notifications_);
    v("configuration", configuration_)("commandRing", commandRing_)("contextTable", contextTable_);
    v("isCommandRingRunning", isCommandRingRunning_)("hasCommands", hasCommands_)("startedAt", startedAt_);
    for (unsigned index = 0; index < portCount(); ++index) {
        v(fmt::format("port{}", index), portStatus_[index])(fmt::format("power{}", index), portPower_[index]);
    }
    for (unsigned index = 0; index < kInterrupterCount; ++index) {
        v(fmt::format("interrupter{}", index), interrupters_[index]);
    }
    v("slots", slots_)("endpoints", endpoints_);
    v.require(startedAt_ >= 0 && startedAt_ <= now().count());
    v.require(
        std::ranges::all_of(slots_, [](const Slot& slot) { return slot.state <= SlotState::Configured; }));
    v.require(std::ranges::all_of(endpoints_, [](const Endpoint& endpoint) {
        return endpoint.slot <= kSlotCount && endpoint.index < 32 && endpoint.state <= EndpointState::Error;
    }));
}

std::vector<emu::Table> Xhci::decoded() const {
    constexpr std::array kSlotStates{"disabled", "enabled", "default", "addressed", "configured"};
    constexpr std::array kEndpointStates{"disabled", "running", "halted", "stopped", "in error"};
    emu::Table endpoints{.title = "xHCI endpoints",
                         .columns = {"slot", "device", "endpoint", "state", "dequeue"}};
    for (const Endpoint& each : endpoints_) {
        const Slot& slot = slots_[each.slot];
        const usb::Device* device = deviceOn(slot.path);
        endpoints.rows.push_back(
            {fmt::format("{}, {}", each.slot, kSlotStates.at(static_cast<u32>(slot.state))),
             device != nullptr ? device->label() : "none",
             each.index == 1 ? "control"
                             : fmt::format("{} {}", each.index / 2, each.index % 2 != 0 ? "in" : "out"),
             fmt::format("{}{}", kEndpointStates.at(static_cast<u8>(each.state)),
                         each.isRung != 0 ? ", with a transfer" : ""),
             fmt::format("{:#x}, cycle {}", each.dequeue & ~u64{1}, each.dequeue % 2)});
    }
    endpoints.note =
        fmt::format("The next command is at {:#x}, with cycle {}.", commandRing_ & ~u64{1}, commandRing_ % 2);
    emu::Table events{.title = "xHCI interrupters",
                      .columns = {"number", "segment table", "dequeue", "enqueue", "state"}};
    for (unsigned index = 0; index < kInterrupterCount; ++index) {
        if (std::vector<std::string> row = interrupters_[index].describe(); !row.empty()) {
            row.insert(row.begin(), std::to_string(index));
            events.rows.push_back(std::move(row));
        }
    }
    return {describePorts(), endpoints, events};
}

// It keeps its state through any sleep, so it has none to save. To restore after a reset is an error.
void Xhci::obeyCommand() {
    if ((command_ & kHostReset) != 0) {
        return reset();
    }
    const auto isInUse = [](const Slot& slot) { return slot.state != SlotState::Disabled; };
    if ((command_ & kRestore) != 0 && std::ranges::none_of(slots_, isInUse)) {
        status_ |= kRestoreError;
    }
    command_ &= ~(kSave | kRestore);
    if (!isRunning()) {
        isCommandRingRunning_ = hasCommands_ = false;
        startedAt_ = 0;
    } else if (startedAt_ == 0) {
        startedAt_ = now().count();
    }
    armWrap();
    schedule(now() + kLatency);
    driveInterrupts();
}

u32 Xhci::microframe() const {
    return isRunning() ? (now() - emu::Nanoseconds{startedAt_}) / kMicroframe % kMicroframesInWrap : 0;
}

void Xhci::armWrap() {
    const emu::Nanoseconds period = kMicroframesInWrap * kMicroframe,
                           running = now() - emu::Nanoseconds{startedAt_};
    wrap_.fireAt(isRunning() && (command_ & kTellsOfWraps) != 0 ? now() + period - running % period
                                                                : emu::kNever);
}

// 5.4.5
void Xhci::setCommandRing(unsigned half, u32 value) {
    constexpr u32 kStopOrAbort = 0x6;
    if (!isCommandRingRunning_) {
        commandRing_ = withHalf(commandRing_, half, value) & ~u64{0x3e};
    } else if (half == 0 && (value & kStopOrAbort) != 0) {
        isCommandRingRunning_ = hasCommands_ = false;
        post(Trb::event(Trb::kCommandEvent, commandRing_ & ~u64{1}, Code::CommandRingStopped));
        driveInterrupts();
    }
}

u32 Xhci::interrupterWord(unsigned index) const {
    return interrupters_[index / Interrupter::kWords].word(index % Interrupter::kWords);
}

void Xhci::setInterrupterWord(unsigned index, u32 value) {
    Interrupter& interrupter = interrupters_[index / Interrupter::kWords];
    const bool wasBlocked = interrupter.isBlocked();
    interrupter.setWord(dma(), index % Interrupter::kWords, value);
    if (wasBlocked) {
        schedule(now() + kLatency);
    }
    driveInterrupts();
}

// 5.6
void Xhci::ring(unsigned slot, u32 value) {
    Endpoint* endpoint = endpointAt(slot, value & 0xff);
    if (!isRunning() || (slot == 0 ? value != 0 : endpoint == nullptr)) {
        return log().error("doorbell {} gets {:#x}, but {}", slot, value,
                           isRunning() ? "has no such target" : "it is halted");
    }
    if (slot == 0) {
        isCommandRingRunning_ = hasCommands_ = true;
    } else {
        if (endpoint->state == EndpointState::Stopped) {
            setState(*endpoint, EndpointState::Running);
        }
        endpoint->isRung = endpoint->state == EndpointState::Running ? 1 : 0;
    }
    schedule(now() + kLatency);
}

void Xhci::post(const Trb& event, unsigned interrupter) {
    if (dma().isEnabled()) {
        interrupters_[interrupter < kInterrupterCount ? interrupter : 0].post(dma(), event);
    }
}

// 4.17: a message clears the pending bit, and only the first interrupter has the pin.
void Xhci::driveInterrupts() {
    const auto asks = [this](const Interrupter& each) {
        return (command_ & kInterruptsOn) != 0 && each.isEnabled() && each.isPending();
    };
    for (unsigned index = 0; index < kInterrupterCount; ++index) {
        Interrupter& interrupter = interrupters_[index];
        status_ |= interrupter.takeNews() ? kEventInterrupt : 0;
        if (asks(interrupter) && card().sendMessage(index)) {
            interrupter.clearPending();
        }
    }
    card().setInterrupt(asks(interrupters_[0]));
}

void Xhci::schedule(emu::Nanoseconds time) {
    if (isRunning()) {
        workBy(time);
    }
}

bool Xhci::canWork() const {
    constexpr u64 kWorkAtOnce = 16 << 20;
    return workDone_ < kWorkAtOnce && std::ranges::none_of(interrupters_, &Interrupter::isBlocked);
}

// Transfers come first, since a command that stops an endpoint was rung after them.
void Xhci::work() {
    if (!isRunning() || !dma().isEnabled()) {
        return;
    }
    workDone_ = 0;
    for (Endpoint& endpoint : endpoints_) {
        serve(endpoint);
    }
    serveCommands();
    if (!canWork() && std::ranges::none_of(interrupters_, &Interrupter::isBlocked)) {
        schedule(now() + kLatency);
    }
    driveInterrupts();
    if (workDone_ != 0) {
        endSlice();
    }
}

}  // namespace glassbox::devices::usb
