#include "devices/usb/storage.h"

#include <algorithm>

namespace glassbox::devices::usb {

namespace {

using Direction = scsi::Unit::Direction;

constexpr u8 kInEndpoint = 0x81, kOutEndpoint = 0x02;
constexpr u32 kCommandSignature = 0x4342'5355, kStatusSignature = 0x5342'5355;
constexpr u32 kCommandBytes = 31, kStatusBytes = 13;

}  // namespace

Storage::Storage(scsi::Unit& unit, std::string serial)
    : Device({0x46f4,
              0x0001,
              "USB Storage",
              std::move(serial),
              Speed::Super,
              {8, 6, 0x50},
              {{kInEndpoint}, {kOutEndpoint}}}),
      unit_(unit) {}

void Storage::visitState(emu::StateVisitor& v) {
    Device::visitState(v);
    v("phase", phase_)("tag", tag_)("hostBytesLeft", hostBytesLeft_)("residue", residue_);
    v.require(phase_ <= Phase::Broken);
}

std::string Storage::remarks() const {
    switch (phase_) {
        case Phase::Command: return "it waits for a command";
        case Phase::DataIn: return fmt::format("it has {} bytes to send", hostBytesLeft_);
        case Phase::DataOut: return fmt::format("it waits for {} bytes", hostBytesLeft_);
        case Phase::Status: return "it has a status to send";
        default: return "it has had an invalid command, and needs a reset";
    }
}

// 3.1 and 3.2: its reset, and its highest LUN.
Device::Reply Storage::serveClass(const Request& request, std::span<const u8> /*data*/) {
    if (request.kind() == 0x21ff) {
        restart();
        return Bytes{};
    }
    return request.kind() == 0xa1fe ? Reply{Bytes{0}} : std::nullopt;
}

Result Storage::move(u8 endpointAddress, std::span<u8> data) {
    const bool isIn = endpointAddress == kInEndpoint;
    if (phase_ == Phase::Broken) {
        return {Handshake::Stall};
    }
    if (isIn != (phase_ == Phase::DataIn || phase_ == Phase::Status)) {
        return {Handshake::Nak};
    }
    const Phase before = phase_;
    const Result result = phase_ == Phase::Command  ? takeCommand(data)
                          : phase_ == Phase::Status ? sendStatus(data)
                                                    : moveData(data);
    if (phase_ != before) {
        wake();
    }
    return result;
}

// 5.1 and 6.6.1
Result Storage::takeCommand(std::span<const u8> wrapper) {
    constexpr u64 kLongestPacket = 16;
    if (wrapper.size() != kCommandBytes || littleEndian(wrapper, 0, 4) != kCommandSignature) {
        log().error("{} bytes have come that are no command", wrapper.size());
        phase_ = Phase::Broken;
        halt(kInEndpoint);
        return {Handshake::Stall};
    }
    tag_ = littleEndian(wrapper, 4, 4);
    residue_ = hostBytesLeft_ = littleEndian(wrapper, 8, 4);
    Bytes packet = Bytes{}.add(wrapper.subspan(15, std::min<u64>(wrapper[14], kLongestPacket)));
    packet.resize(kLongestPacket);
    unit_.start(packet, {.isAddressed = wrapper[13] % 16 == 0});
    phase_ = hostBytesLeft_ == 0 ? Phase::Status : (wrapper[12] & kIn) != 0 ? Phase::DataIn : Phase::DataOut;
    return {Handshake::Ack, kCommandBytes};
}

// 6.7: it pads what the unit does not send, and drops what the unit does not want. A write that the host
// would cut short does not begin.
Result Storage::moveData(std::span<u8> data) {
    data = data.first(std::min<u64>(data.size(), hostBytesLeft_));
    const bool sends = phase_ == Phase::DataIn;
    const bool agrees =
        sends ? unit_.direction() == Direction::ToInitiator
              : unit_.direction() == Direction::FromInitiator && unit_.bytesLeft() <= hostBytesLeft_;
    const std::span used = data.first(agrees ? std::min<u64>(data.size(), unit_.bytesLeft()) : 0);
    if (sends) {
        std::ranges::fill(data.subspan(used.size()), 0);
    }
    if (!used.empty()) {
        if (sends) {
            unit_.takeData(used);
        } else {
            unit_.giveData(used);
        }
        residue_ -= unit_.sense() == scsi::Sense::None ? used.size() : 0;
    }
    hostBytesLeft_ -= data.size();
    phase_ = hostBytesLeft_ == 0 ? Phase::Status : phase_;
    return {Handshake::Ack, static_cast<u32>(data.size())};
}

// 5.2
Result Storage::sendStatus(std::span<u8> data) {
    constexpr u8 kPassed = 0, kFailed = 1, kPhaseError = 2;
    if (data.size() < kStatusBytes) {
        log().error("{} bytes are too few for a status", data.size());
        return {Handshake::Stall};
    }
    const u8 status = unit_.bytesLeft() != 0               ? kPhaseError
                      : unit_.sense() != scsi::Sense::None ? kFailed
                                                           : kPassed;
    std::ranges::copy(Bytes{}.le(4, kStatusSignature).le(4, tag_).le(4, residue_).le(1, status),
                      data.begin());
    phase_ = Phase::Command;
    return {Handshake::Ack, kStatusBytes};
}

}  // namespace glassbox::devices::usb
