#include "devices/usb/device.h"

#include <algorithm>

#include "devices/words.h"

namespace glassbox::devices::usb {

const char* nameOf(Speed speed) {
    constexpr std::array kNames{"full", "high", "super"};
    return kNames.at(static_cast<u8>(speed));
}

void Device::plugInto(Port& port) {
    port_ = &port;
    port.device = this;
}

void Device::resetBus(Speed fastest) {
    speed_ = std::min(fastest, description_.fastest);
    address_ = configuration_ = 0;
    halted_ = 0;
    request_ = {};
    stage_ = Stage::Idle;
    data_.clear();
    restart();
}

void Device::visitState(emu::StateVisitor& v) {
    v("speed", speed_)("address", address_)("configuration", configuration_)("halted", halted_);
    v("request", request_)("stage", stage_)("data", data_);
    v.require(speed_ <= description_.fastest);
}

std::vector<emu::Table> Device::decoded() const {
    const char* state = isConfigured() ? "configured" : address_ != 0 ? "addressed" : "default";
    return {{.title = description_.name,
             .columns = {"address", "speed", "state", "last request", "remarks"},
             .rows = {{std::to_string(address_), nameOf(speed_), state,
                       fmt::format("{:04x} {:04x} {:04x}", request_.kind(), request_.value, request_.index),
                       joinWords({wordIf(halted_ != 0, "an endpoint is halted"), remarks()})}}}};
}

bool Device::hasEndpoint(u8 address) const {
    return isConfigured() && std::ranges::count(description_.endpoints, address, &Endpoint::address) != 0;
}

Result Device::transact(Token token, u8 endpoint, std::span<u8> data) {
    if (endpoint == 0) {
        return token == Token::Setup ? setUp(data) : control(token, data);
    }
    const u8 address = endpoint | (token == Token::In ? kIn : 0);
    if (token == Token::Setup || !hasEndpoint(address)) {
        log().error("it has no endpoint {:#04x}{}", address, isConfigured() ? "" : " until it is configured");
        return {Handshake::Stall};
    }
    const Result result = (halted_ & haltBit(address)) != 0 ? Result{Handshake::Stall} : move(address, data);
    if (result.handshake == Handshake::Stall) {
        halt(address);
    }
    return result;
}

// 8.5.3: a setup is always acknowledged, and a refusal stalls the next stage.
Result Device::setUp(std::span<const u8> packet) {
    constexpr u32 kSetupBytes = 8;
    stage_ = Stage::Idle;
    data_.clear();
    if (packet.size() != kSetupBytes) {
        log().error("a setup packet has {} bytes", packet.size());
        return {Handshake::Stall};
    }
    const auto word = [&](u64 offset) { return static_cast<u16>(littleEndian(packet, offset, 2)); };
    request_ = {packet[0], packet[1], word(2), word(4), word(6)};
    if ((request_.type & kIn) == 0 || request_.length == 0) {
        stage_ = Stage::DataOut;
    } else if (Reply reply = serve()) {
        reply->resize(std::min<u64>(reply->size(), request_.length));
        data_ = std::move(*reply);
        stage_ = Stage::DataIn;
    }
    return {Handshake::Ack, kSetupBytes};
}

// A request that sends or has no data takes effect in its status stage, as SET_ADDRESS must.
Result Device::control(Token token, std::span<u8> data) {
    if (stage_ == Stage::DataIn && token == Token::In) {
        const u32 count = std::min(data.size(), data_.size());
        std::copy_n(data_.begin(), count, data.begin());
        data_.erase(data_.begin(), data_.begin() + count);
        return {Handshake::Ack, count};
    }
    if (stage_ == Stage::DataOut && token == Token::Out && data_.size() + data.size() <= request_.length) {
        data_.insert(data_.end(), data.begin(), data.end());
        return {Handshake::Ack, static_cast<u32>(data.size())};
    }
    const bool succeeds =
        stage_ == Stage::DataIn || (stage_ == Stage::DataOut && token == Token::In && serve());
    stage_ = Stage::Idle;
    return {succeeds ? Handshake::Ack : Handshake::Stall};
}

Device::Reply Device::serve() {
    Reply reply = serveStandard();
    if (!reply) {
        reply = serveClass(request_, data_);
    }
    if (!reply) {
        log().error("it refuses the request {:04x} with value {:#x} and index {:#x}", request_.kind(),
                    request_.value, request_.index);
    }
    return reply;
}

// 9.4. It has power of its own, and cannot wake the host.
Device::Reply Device::serveStandard() {
    constexpr u8 kHighestAddress = 127, kSelfPowered = 1;
    const u16 value = request_.value, index = request_.index;
    const bool isOfInterface = isConfigured() && index == 0,
               isOfEndpoint = hasEndpoint(index) || index % kIn == 0;
    const auto replyIf = [](bool holds, Bytes data = {}) {
        return holds ? Reply{std::move(data)} : std::nullopt;
    };
    switch (request_.kind()) {
        case 0x8000: return Bytes{kSelfPowered, 0};  // GET_STATUS
        case 0x8100: return replyIf(isOfInterface, Bytes(2));
        case 0x8200: return replyIf(isOfEndpoint, Bytes{}.le(2, (halted_ & haltBit(index)) != 0 ? 1 : 0));
        case 0x0001:  // CLEAR_FEATURE and SET_FEATURE. Those of the device and the interface are about power.
        case 0x0003:
        case 0x0101:
        case 0x0103: return Bytes{};
        case 0x0201:
        case 0x0203:
            if (hasEndpoint(index) && value == 0) {
                halted_ = (halted_ & ~haltBit(index)) | (request_.code == 3 ? haltBit(index) : 0);
            }
            return replyIf(isOfEndpoint && value == 0);
        case 0x0005:  // SET_ADDRESS
            address_ = value <= kHighestAddress ? value : address_;
            return replyIf(value <= kHighestAddress);
        case 0x8006: return descriptor(value >> 8, value);
        case 0x8008: return Bytes{configuration_};
        case 0x0009:  // SET_CONFIGURATION
            if (value <= 1) {
                configuration_ = value;
                halted_ = 0;
                restart();
            }
            return replyIf(value <= 1);
        case 0x810a: return replyIf(isOfInterface, Bytes(1));  // GET_INTERFACE
        case 0x010b:
            halted_ = isOfInterface && value == 0 ? 0 : halted_;
            return replyIf(isOfInterface && value == 0);
        case 0x0030:  // SET_SEL and SET_ISOCH_DELAY
        case 0x0031: return replyIf(speed_ == Speed::Super);
        default: return std::nullopt;
    }
}

}  // namespace glassbox::devices::usb
