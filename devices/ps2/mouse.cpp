#include "devices/ps2/mouse.h"

#include <algorithm>
#include <utility>

namespace glassbox::devices {

namespace {

constexpr u8 kScaleOneToOne = 0xe6, kScaleTwoToOne = 0xe7, kSetResolution = 0xe8, kGetStatus = 0xe9;
constexpr u8 kStreamMode = 0xea, kReadData = 0xeb, kEndWrapMode = 0xec, kWrapMode = 0xee, kRemoteMode = 0xf0;
constexpr u8 kError = 0xfc;
constexpr std::array<u8, 7> kRates{10, 20, 40, 60, 80, 100, 200};
constexpr std::array<u8, 3> kWheelKnock{200, 100, 80}, kFiveButtonKnock{200, 200, 80};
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
    moved_ = {};
    lastPacket_ = {kSelfTestPassed, 0};
    hasWheel_ = hasFiveButtons_ = isWrapping_ = hasRefused_ = false;
}

void Mouse::visitState(emu::StateVisitor& v) {
    Ps2Device::visitState(v);
    v("settings", settings_)("buttons", buttons_)("hasWheel", hasWheel_);
    if (!isRevision2()) {
        v("moved", moved_)("lastPacket", lastPacket_)("hasFiveButtons", hasFiveButtons_);
        v("isWrapping", isWrapping_)("hasRefused", hasRefused_);
    }
}

u8 Mouse::lowestCommand() const { return kScaleOneToOne; }

bool Mouse::receive(u8 byte) {
    if (isRevision2()) {
        return Ps2Device::receive(byte);
    }
    if (isWrapping_ && byte != kEndWrapMode && byte != kReset) {
        dropReplies();
        send({byte});
        return true;
    }
    if (settings_.isRemote || !settings_.isReporting) {
        takeAllEvents();
    }
    const bool isValid = Ps2Device::receive(byte);
    if (byte != kResend) {
        moved_ = {};
    }
    if (std::exchange(hasRefused_, !isValid) && !isValid) {  // After a second try, it gives up.
        hasRefused_ = false;
        awaitParameter(0);
        dropReplies();
        reply({kError});
    }
    return isValid;
}

void Mouse::send(const std::vector<u8>& packet) {
    lastPacket_ = packet;
    reply(packet);
}

void Mouse::resend() {
    if (isRevision2()) {
        return Ps2Device::resend();
    }
    dropReplies();
    reply(lastPacket_);
}

bool Mouse::obey(u8 command) {
    std::vector<u8> answer;
    switch (command) {
        case kIdentify: answer.push_back(hasFiveButtons_ ? 4 : hasWheel_ ? 3 : 0); break;
        case kReset:
            reset();
            answer = {kSelfTestPassed, 0};
            break;
        case kGetStatus: {
            const u8 modes = settings_.isRemote << 6 | settings_.isReporting << 5 | settings_.isScaled << 4;
            const u8 buttons = (buttons_ & 1) << 2 | buttons_ >> 1;  // In another order than a packet's.
            answer = {static_cast<u8>(modes | buttons), settings_.resolution, settings_.rates.back()};
            break;
        }
        case kReadData:
            send({kAcknowledge});
            takeEvent();
            sendMovement(isRevision2() && settings_.isScaled && !settings_.isRemote);
            return true;
        case kSetResolution:
        case kSetRate: awaitParameter(command); break;
        case kScaleOneToOne:
        case kScaleTwoToOne: settings_.isScaled = command == kScaleTwoToOne; break;
        case kStreamMode:
        case kRemoteMode: settings_.isRemote = command == kRemoteMode; break;
        case kWrapMode:
        case kEndWrapMode:
            if (isRevision2()) {
                return false;
            }
            // It comes back in the mode that it had, but silent.
            isWrapping_ = command == kWrapMode;
            settings_.isReporting = settings_.isReporting && !isWrapping_;
            break;
        case kEnable:
        case kDisable: settings_.isReporting = command == kEnable; break;
        case kSetDefaults: settings_ = {}; break;
        default: return false;
    }
    send({kAcknowledge});
    if (!answer.empty()) {
        send(answer);
    }
    return true;
}

bool Mouse::takeParameter(u8 command, u8 value) {
    const bool isValid = command == kSetResolution ? value < 4 : std::ranges::count(kRates, value) != 0;
    if (!isValid && !isRevision2()) {
        return false;
    }
    send({kAcknowledge});
    if (command == kSetResolution) {
        settings_.resolution = value % 4;
    } else {
        settings_.rates = {settings_.rates[1], settings_.rates[2], value};
        hasFiveButtons_ = hasFiveButtons_ || (settings_.rates == kFiveButtonKnock && !isRevision2());
        hasWheel_ = hasWheel_ || hasFiveButtons_ || settings_.rates == kWheelKnock;
    }
    return true;
}

void Mouse::report() {
    const std::size_t waiting = inputs().waiting(emu::channel::kMouse);
    if (settings_.isReporting && !settings_.isRemote) {
        if (waiting >= kEventBytes) {
            takeEvent();
            sendMovement(settings_.isScaled);
        }
    } else if (!isRevision2()) {
        takeAllEvents();
    } else if (!settings_.isRemote) {
        inputs().take(emu::channel::kMouse, waiting);
    }
}

// If there is none, nothing has changed.
void Mouse::takeEvent() {
    std::array<u8, kEventBytes> event{buttons_};
    std::ranges::copy(inputs().take(emu::channel::kMouse, kEventBytes), event.begin());
    const auto add = [](i16& counter, u8 step) {
        counter = std::clamp<i64>(counter + signExtend(step, 8), INT16_MIN, INT16_MAX);
    };
    buttons_ = event[0] & 0b111;
    add(moved_.x, event[1]);
    add(moved_.y, event[2]);
    add(moved_.wheel, event[3]);
}

void Mouse::takeAllEvents() {
    while (inputs().waiting(emu::channel::kMouse) >= kEventBytes) {
        takeEvent();
    }
}

// A distance has nine bits, and a tenth that says that it had more.
void Mouse::sendMovement(bool isScaled) {
    const Movement moved = std::exchange(moved_, {});
    std::vector<u8> packet{static_cast<u8>(0x08 | buttons_)};
    for (const unsigned axis : {0, 1}) {
        const int counted = axis == 0 ? moved.x : moved.y;
        const int distance = isScaled ? scaleTwoToOne(counted) : counted,
                  sent = std::clamp(distance, -256, 255);
        packet[0] |= (sent < 0) << (4 + axis) | (sent != distance) << (6 + axis);
        packet.push_back(sent);
    }
    if (hasWheel_) {  // With five buttons, the fourth and fifth take the place of the sign's extension.
        packet.push_back(std::clamp<int>(moved.wheel, -8, 7) & (hasFiveButtons_ ? 0x0f : 0xff));
    }
    send(packet);
}

}  // namespace glassbox::devices
