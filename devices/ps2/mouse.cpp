#include "devices/ps2/mouse.h"

#include <algorithm>

namespace glassbox::devices {

namespace {

constexpr u8 kScaleOneToOne = 0xe6, kScaleTwoToOne = 0xe7, kSetResolution = 0xe8, kGetStatus = 0xe9;
constexpr u8 kStreamMode = 0xea, kReadData = 0xeb, kRemoteMode = 0xf0;
constexpr std::array<u8, 3> kWheelKnock{200, 100, 80};
constexpr std::size_t kEventBytes = 4;

int scaleTwoToOne(int distance) {
    constexpr std::array kSmall{0, 1, 1, 3, 6, 9};
    if (distance < 0) {
        return -scaleTwoToOne(-distance);
    }
    return distance < std::ssize(kSmall) ? kSmall[distance] : 2 * distance;
}

}  // namespace

void Mouse::reset() {
    Ps2Device::reset();
    settings_ = {};
    hasWheel_ = false;
}

void Mouse::visitState(emu::StateVisitor& v) {
    Ps2Device::visitState(v);
    v("settings", settings_)("buttons", buttons_)("hasWheel", hasWheel_);
}

bool Mouse::obey(u8 command) {
    switch (command) {
        case kIdentify: reply({kAcknowledge, static_cast<u8>(hasWheel_ ? 3 : 0)}); return true;
        case kReset:
            reset();
            reply({kAcknowledge, kSelfTestPassed, 0});
            return true;
        case kGetStatus: {
            const u8 modes = settings_.isRemote << 6 | settings_.isReporting << 5 | settings_.isScaled << 4;
            const u8 buttons = (buttons_ & 1) << 2 | buttons_ >> 1;  // In another order than a packet's.
            reply({kAcknowledge, static_cast<u8>(modes | buttons), settings_.resolution,
                   settings_.rates.back()});
            return true;
        }
        case kReadData:
            reply({kAcknowledge});
            sendPacket();
            return true;
        case kSetResolution:
        case kSetRate: awaitParameter(command); break;
        case kScaleOneToOne:
        case kScaleTwoToOne: settings_.isScaled = command == kScaleTwoToOne; break;
        case kStreamMode:
        case kRemoteMode: settings_.isRemote = command == kRemoteMode; break;
        case kEnable:
        case kDisable: settings_.isReporting = command == kEnable; break;
        case kSetDefaults: settings_ = {}; break;
        default: return false;
    }
    reply({kAcknowledge});
    return true;
}

void Mouse::takeParameter(u8 command, u8 value) {
    if (command == kSetResolution) {
        settings_.resolution = value % 4;
    } else {
        settings_.rates = {settings_.rates[1], settings_.rates[2], value};
        hasWheel_ = hasWheel_ || settings_.rates == kWheelKnock;
    }
}

void Mouse::report() {
    if (settings_.isRemote) {
        return;
    }
    const std::size_t waiting = inputs().waiting(emu::Channel::Mouse);
    if (!settings_.isReporting) {
        inputs().take(emu::Channel::Mouse, waiting);
    } else if (waiting >= kEventBytes) {
        sendPacket();
    }
}

void Mouse::sendPacket() {
    std::array<u8, kEventBytes> event{buttons_};
    std::ranges::copy(inputs().take(emu::Channel::Mouse, kEventBytes), event.begin());
    const auto distance = [this](u8 byte) {
        const int moved = signExtend(byte, 8);
        return settings_.isScaled && !settings_.isRemote ? scaleTwoToOne(moved) : moved;
    };
    const int x = distance(event[1]), y = distance(event[2]);
    buttons_ = event[0] & 0b111;
    reply({static_cast<u8>(0x08 | buttons_ | (x < 0) << 4 | (y < 0) << 5), static_cast<u8>(x),
           static_cast<u8>(y)});
    if (hasWheel_) {
        reply({static_cast<u8>(std::clamp<i64>(signExtend(event[3], 8), -8, 7))});
    }
}

}  // namespace glassbox::devices
