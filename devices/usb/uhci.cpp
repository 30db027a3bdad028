#include "devices/usb/uhci.h"

#include <algorithm>
#include <utility>

#include "devices/words.h"

namespace glassbox::devices::usb {

namespace {

constexpr u32 kRun = 1 << 0, kHostReset = 1 << 1, kGlobalReset = 1 << 2, kGlobalSuspend = 1 << 3,
              kGlobalResume = 1 << 4;  // USBCMD
constexpr u32 kByError = 1 << 0, kByResume = 1 << 1, kByCompletion = 1 << 2,
              kByShortPacket = 1 << 3;  // USBINTR
constexpr u32 kInterrupt = 1 << 0, kError = 1 << 1, kResumeDetected = 1 << 2, kProcessError = 1 << 4,
              kHalted = 1 << 5;  // USBSTS
// PORTSC
constexpr u32 kConnected = 1 << 0, kConnectChange = 1 << 1, kEnabled = 1 << 2, kEnableChange = 1 << 3,
              kIdleLine = 1 << 4, kResume = 1 << 6, kAlwaysOne = 1 << 7, kReset = 1 << 9,
              kSuspended = 1 << 12;
// 3.2: the low bits of a link, and the status of a transfer.
constexpr u32 kEnd = 1 << 0, kIsQueue = 1 << 1, kDepthFirst = 1 << 2, kAddressBits = ~0xfU;
constexpr u32 kLengthBits = 0x7ff, kTimedOut = 1 << 18, kNak = 1 << 19, kStalled = 1 << 22, kActive = 1 << 23,
              kInterrupts = 1 << 24, kIsochronous = 1 << 25, kRetries = 3 << 27, kDetectsShort = 1 << 29;

std::optional<Token> tokenOf(u8 packetId) {
    switch (packetId) {
        case 0x2d: return Token::Setup;
        case 0x69: return Token::In;
        case 0xe1: return Token::Out;
        default: return std::nullopt;
    }
}

}  // namespace

void Uhci::accompany(std::span<Port> shared) {
    ports_ = shared;
    for (unsigned index = 0; index < kPortCount; ++index) {
        ports_[index].slowest = Speed::Full;
        ports_[index].onHandOver = [this, index] { sense(index); };
    }
}

std::span<const emu::Register> Uhci::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0x00, "USBCMD", &Uhci::command_).wide(2).mask(0xff).then(&Uhci::obeyCommand),
        readWrite(0x02, "USBSTS", &Uhci::status, &Uhci::acknowledge).wide(2),
        readWrite(0x04, "USBINTR", &Uhci::enabled_).wide(2).mask(0xf).then(&Uhci::driveLine),
        readWrite(0x06, "FRNUM", &Uhci::frame_).wide(2).mask(0x7ff),
        readWrite(0x08, "FRBASEADD", &Uhci::frameList_).mask(~0xfffU),
        readWrite(0x0c, "SOFMOD", &Uhci::frameLength_).wide(1).mask(0x7f),
        readWrite(0x10, "PORTSC", &Uhci::portStatus, &Uhci::controlPort).words(kPortCount).wide(2),
    };
    return kRegisters;
}

void Uhci::reset() {
    timer().cancel();
    command_ = enabled_ = frame_ = frameList_ = causes_ = 0;
    frameLength_ = 64;
    portStatus_ = {};
    for (unsigned index = 0; index < kPortCount; ++index) {
        sense(index);
    }
    driveLine();
}

void Uhci::visitState(emu::StateVisitor& v) {
    v("timer", timer())("command", command_)("enabled", enabled_)("frame", frame_)("frameList", frameList_);
    v("frameLength", frameLength_)("causes", causes_)("portStatus", portStatus_);
}

std::vector<emu::Table> Uhci::decoded() const {
    emu::Table table = portTable("UHCI ports");
    for (unsigned index = 0; index < kPortCount; ++index) {
        const u32 status = portStatus(index);
        addPortRow(table, status, deviceAt(index),
                   joinWords({(status & kEnabled) != 0 ? "enabled" : "disabled",
                              wordIf((status & kReset) != 0, "in reset"),
                              wordIf((status & kSuspended) != 0, "suspended")}));
    }
    table.note = whyIdle(isRunning());
    return {table};
}

// The bit of a global reset stays until the driver clears it.
void Uhci::obeyCommand() {
    if (const u32 global = command_ & kGlobalReset; global != 0 || (command_ & kHostReset) != 0) {
        reset();
        command_ = global;
        for (unsigned index = 0; index < kPortCount && global != 0; ++index) {
            if (usb::Device* device = deviceAt(index)) {
                device->resetBus(Speed::Full);
            }
        }
    }
    if (isRunning()) {
        workBy(now() + kFrame);
    } else {
        timer().cancel();
    }
}

u32 Uhci::status() const {
    return ((causes_ & (kByCompletion | kByShortPacket)) != 0 ? kInterrupt : 0) |
           ((causes_ & kByError) != 0 ? kError : 0) | ((causes_ & kByResume) != 0 ? kResumeDetected : 0) |
           (causes_ & kProcessError) | (isRunning() ? 0 : kHalted);
}

void Uhci::acknowledge(u32 bits) {
    causes_ &= ~(((bits & kInterrupt) != 0 ? kByCompletion | kByShortPacket : 0) |
                 ((bits & kError) != 0 ? kByError : 0) | ((bits & kResumeDetected) != 0 ? kByResume : 0) |
                 (bits & kProcessError));
    driveLine();
}

void Uhci::driveLine() { card().setInterrupt((causes_ & (enabled_ | kProcessError)) != 0); }

usb::Device* Uhci::deviceAt(unsigned index) const {
    const Port& port = ports_[index];
    return !port.onHandOver || port.isHandedOver ? port.device : nullptr;
}

void Uhci::sense(unsigned index) {
    u32& status = portStatus_[index];
    if ((deviceAt(index) != nullptr) != ((status & kConnected) != 0)) {
        status = ((status ^ kConnected) & ~kEnabled) | kConnectChange |
                 ((status & kEnabled) != 0 ? kEnableChange : 0);
        // 2.1.7.1: to come or to go wakes a bus that is suspended.
        if ((command_ & kGlobalSuspend) != 0) {
            command_ |= kGlobalResume;
            causes_ |= kByResume;
            driveLine();
        }
    }
}

u32 Uhci::portStatus(unsigned index) const {
    const u32 status = portStatus_[index];
    return status | kAlwaysOne | ((status & (kConnected | kReset)) == kConnected ? kIdleLine : 0);
}

void Uhci::controlPort(unsigned index, u32 value) {
    u32& status = portStatus_[index];
    usb::Device* device = deviceAt(index);
    if ((value & ~status & kReset) != 0 && device != nullptr) {
        device->resetBus(Speed::Full);
    }
    const u32 settable = kResume | kReset | kSuspended | (device != nullptr ? kEnabled : 0);
    status = (status & (kConnected | (~value & (kConnectChange | kEnableChange)))) | (value & settable);
}

usb::Device* Uhci::find(u8 address) const {
    usb::Device* found = nullptr;
    for (unsigned index = 0; index < kPortCount && found == nullptr; ++index) {
        if ((portStatus_[index] & kEnabled) != 0 && deviceAt(index) != nullptr) {
            found = deviceAt(index)->find(address);
        }
    }
    return found;
}

void Uhci::work() {
    constexpr u32 kListEntries = 1024;
    if (dma().isEnabled()) {
        followList(load<u32>(frameList_ + frame_ % kListEntries * sizeof(u32)));
    }
    frame_ = (frame_ + 1) % (2 * kListEntries);
    driveLine();
    if (isRunning()) {
        workBy(now() + kFrame);
    }
}

// 3.4. Drivers close the list into a loop to use the rest of a frame, so it ends after a round in which
// nothing has moved. The bound on steps stands for the frame's length.
void Uhci::followList(u32 link) {
    constexpr unsigned kMostSteps = 1024;
    std::vector<u32> visited;
    u32 queue = kEnd, afterQueue = kEnd;
    for (unsigned step = 0; step < kMostSteps && (link & kEnd) == 0 && isRunning(); ++step) {
        const u32 address = link & kAddressBits;
        if ((link & kIsQueue) != 0) {
            if (std::ranges::count(visited, address) != 0) {
                return;
            }
            visited.push_back(address);
            const auto [next, element] = load<std::array<u32, 2>>(address);
            queue = (element & kEnd) == 0 ? address : kEnd;
            afterQueue = next;
            link = queue != kEnd ? element : next;
            continue;
        }
        auto transfer = load<Transfer>(address);
        const bool movesOn = execute(address, transfer);
        link = transfer.link;
        if (queue == kEnd) {
            continue;
        }
        if (movesOn) {
            store(queue + sizeof(u32), link);
            visited.clear();
        }
        if (!movesOn || (link & (kDepthFirst | kEnd)) != kDepthFirst) {
            link = afterQueue;
            queue = kEnd;
        }
    }
}

// A descriptor that is not active interrupts too, if it asks to.
bool Uhci::execute(u32 address, Transfer& transfer) {
    constexpr u32 kLongestPacket = 1280;
    const u32 before = transfer.status, completion = (before & kInterrupts) != 0 ? kByCompletion : 0;
    if ((before & kActive) == 0) {
        causes_ |= completion;
        return false;
    }
    const std::optional<Token> token = tokenOf(transfer.token);
    const u32 length = ((transfer.token >> 21) + 1) & kLengthBits;
    if (!token || length > kLongestPacket) {
        log().error("the transfer descriptor at {:#x} has the token {:#x}", address, transfer.token);
        causes_ |= kProcessError;
        command_ &= ~kRun;
        return false;
    }
    std::vector<u8> data(length);
    if (token != Token::In) {
        dma().read(transfer.buffer, data);
    }
    usb::Device* device = find(bitField(transfer.token, 8, 7));
    const Result result = device != nullptr ? device->transact(*token, bitField(transfer.token, 15, 4), data)
                                            : Result{Handshake::Stall};
    const u32 ended = (before & ~(kActive | kNak | kLengthBits)) | ((result.bytes - 1) & kLengthBits);
    const bool isShort = token == Token::In && result.bytes < length && (before & kDetectsShort) != 0;
    if (device == nullptr && (before & (kRetries | kIsochronous)) == 0) {
        transfer.status |= kTimedOut;  // It tries for ever.
    } else if (result.handshake == Handshake::Nak) {
        transfer.status |= kNak;
    } else if (result.handshake == Handshake::Stall) {
        transfer.status = (device != nullptr ? ended : (ended & ~kRetries) | kTimedOut) | kStalled;
        causes_ |= kByError | completion;
    } else {
        dma().write(transfer.buffer, std::span{data}.first(token == Token::In ? result.bytes : 0));
        transfer.status = ended;
        causes_ |= completion | (isShort ? kByShortPacket : 0);
    }
    if (transfer.status != before) {
        store(address + sizeof(u32), transfer.status);
    }
    return result.handshake == Handshake::Ack && !isShort;
}

}  // namespace glassbox::devices::usb
