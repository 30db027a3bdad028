// Xhci: the ports of its root hub (4.19 and 5.4.8).

#include "devices/usb/xhci.h"
#include "devices/words.h"

namespace glassbox::devices::usb {

namespace {

constexpr u32 kConnected = 1 << 0, kReset = 1 << 4, kLinkBits = 0xf << 5, kPowered = 1 << 9,
              kSetsLink = 1 << 16, kConnectChange = 1 << 17, kWarmResetChange = 1 << 19,
              kResetChange = 1 << 21, kLinkChange = 1 << 22, kChanges = 0x7f << 17, kWakeBits = 7 << 25,
              kWarmReset = 1U << 31;
enum LinkState : u8 { kU0, kU3 = 3, kDisabled, kDetecting, kPolling = 7, kResume = 15 };
constexpr u32 kChangeDetected = 1 << 4;  // USBSTS

u32 linkOf(u32 status) { return bitField(status, 5, 4); }
u32 withLink(u32 status, u32 state) { return (status & ~kLinkBits) | state << 5; }

}  // namespace

usb::Device* Xhci::deviceAt(unsigned index) const {
    const Port& socket = sockets_[isUsb3(index) ? index : index - usb3Ports_];
    const bool isSuper = socket.device != nullptr &&
                         std::min(socket.fastest, socket.device->description().fastest) == Speed::Super;
    return isSuper == isUsb3(index) ? socket.device : nullptr;
}

// USB 3.0, 8.9: each four bits of a route string choose a port of the next hub.
usb::Device* Xhci::deviceOn(u32 path) const {
    const unsigned index = (path >> 24) - 1;
    usb::Device* device =
        index < portCount() && (portStatus_[index] & kPortEnabled) != 0 ? deviceAt(index) : nullptr;
    for (u32 route = path & lowMask(20); route != 0 && device != nullptr; route >>= 4) {
        device = device->behind(route % 16);
    }
    return device;
}

// A port of USB 3 enables itself, and one of USB 2 waits for a reset.
void Xhci::connectPort(unsigned index) {
    constexpr std::array<u32, 3> kSpeedIds{1, 3, 4};
    usb::Device* device = deviceAt(index);
    portPower_[index] = 0;
    portStatus_[index] = withLink(kPowered, kDetecting);
    if (device != nullptr) {
        device->resetBus(isUsb3(index) ? Speed::Super : Speed::High);
        const u32 status = kPowered | kConnected | kSpeedIds.at(static_cast<u8>(device->speed())) << 10;
        portStatus_[index] = isUsb3(index) ? status | kPortEnabled : withLink(status, kPolling);
        notePortChange(index, kConnectChange);
    }
}

u32 Xhci::portWord(unsigned index) const {
    return index % 4 == 0 ? portStatus_[index / 4] : index % 4 == 1 ? portPower_[index / 4] : 0;
}

void Xhci::setPortWord(unsigned index, u32 value) {
    const unsigned port = index / 4;
    if (index % 4 != 0) {
        portPower_[port] = index % 4 == 1 ? value & 0x1'ffff : portPower_[port];
        return;
    }
    u32& status = portStatus_[port];
    status = (status & ~((value & kChanges) | kWakeBits)) | (value & kWakeBits);
    if (const bool isWarm = (value & kWarmReset) != 0 && isUsb3(port); isWarm || (value & kReset) != 0) {
        resetPort(port, isWarm);
    } else if ((value & status & kPortEnabled) != 0) {
        status = withLink(status & ~kPortEnabled, isUsb3(port) ? kDisabled : kPolling);
    } else if ((value & kSetsLink) != 0) {
        setLinkState(port, linkOf(value));
    }
    driveInterrupts();
}

// It is over at once.
void Xhci::resetPort(unsigned index, bool isWarm) {
    if (usb::Device* device = deviceAt(index)) {
        device->resetBus(isUsb3(index) ? Speed::Super : Speed::High);
        portStatus_[index] = withLink(portStatus_[index] | kPortEnabled, kU0);
    }
    notePortChange(index, kResetChange | (isWarm ? kWarmResetChange : 0));
}

void Xhci::setLinkState(unsigned index, u32 state) {
    u32& status = portStatus_[index];
    const u32 before = linkOf(status);
    if (state == kDetecting && before == kDisabled) {
        connectPort(index);
    } else if (state == kDisabled && isUsb3(index)) {
        status = withLink(status & ~kPortEnabled, kDisabled);
    } else if ((status & kPortEnabled) != 0 && (state <= kU3 || (state == kResume && before == kU3))) {
        status = withLink(status, state);
        if (state == kU0 && before >= kU3) {
            notePortChange(index, kLinkChange);
        }
    }
}

// Each change that is new makes an event.
void Xhci::notePortChange(unsigned index, u32 changes) {
    if ((changes & ~portStatus_[index]) != 0 && isRunning()) {
        post(Trb::event(Trb::kPortEvent, (index + 1) << 24));
    }
    portStatus_[index] |= changes;
    status_ |= kChangeDetected;
}

emu::Table Xhci::describePorts() const {
    emu::Table table = portTable("xHCI ports");
    for (unsigned index = 0; index < portCount(); ++index) {
        const u32 status = portStatus_[index];
        addPortRow(
            table, status, deviceAt(index),
            joinWords(
                {isUsb3(index) ? "USB 3" : "USB 2", (status & kPortEnabled) != 0 ? "enabled" : "disabled",
                 wordIf(linkOf(status) == kU3, "suspended"), wordIf((status & kChanges) != 0, "changed")}));
    }
    table.note = whyIdle(isRunning());
    return table;
}

}  // namespace glassbox::devices::usb
