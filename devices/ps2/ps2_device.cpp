#include "devices/ps2/ps2_device.h"

#include <utility>

namespace glassbox::devices {

void Ps2Device::reset() {
    replies_.clear();
    command_ = 0;
}

void Ps2Device::reply(std::initializer_list<u8> bytes) {
    for (const u8 byte : bytes) {
        replies_.push_back(byte);
    }
}

bool Ps2Device::receive(u8 byte) {
    replies_.clear();
    if (const u8 command = std::exchange(command_, 0); command != 0 && byte != kReset) {
        reply({kAcknowledge});
        takeParameter(command, byte);
    } else if (byte == kResend) {
        reply({last_});
    } else if (!obey(byte)) {
        reply({kResend});
        return false;
    }
    return true;
}

std::optional<u8> Ps2Device::transmit(bool isPortEnabled) {
    if (replies_.empty() && command_ == 0 && isPortEnabled) {
        report();
    }
    if (replies_.empty()) {
        return std::nullopt;
    }
    last_ = replies_.front();
    replies_.erase(replies_.begin());
    return last_;
}

}  // namespace glassbox::devices
