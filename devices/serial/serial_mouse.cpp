#include "devices/serial/serial_mouse.h"

#include <algorithm>
#include <utility>

#include "devices/bytes.h"

namespace glassbox::devices {

namespace {
constexpr std::size_t kEventBytes = 4, kMostWaitingBytes = 256;
}  // namespace

SerialMouse::SerialMouse(emu::InputQueue& inputs) {
    inputs.onArrival(emu::channel::kMouse, [this, &inputs] {
        while (inputs.waiting(emu::channel::kMouse) >= kEventBytes) {
            report(inputs.take(emu::channel::kMouse, kEventBytes));
        }
    });
}

// It names itself as it starts.
void SerialMouse::setPower(bool isOn) {
    const emu::Channel channel = emu::channel::kSerial[0];
    if (std::exchange(hasPower_, isOn) == isOn) {
        return;
    }
    line_.take(channel, line_.waiting(channel));
    wasMiddleDown_ = false;
    if (isOn) {
        line_.push(channel, Bytes{}.text("M3"));
    }
}

// Three bytes of six bits, and a fourth while the middle button is down or has just come up.
void SerialMouse::report(std::span<const u8> event) {
    const emu::Channel channel = emu::channel::kSerial[0];
    if (!hasPower_ && next_ != nullptr) {
        return next_->report(event);
    }
    if (!hasPower_ || line_.waiting(channel) > kMostWaitingBytes) {
        return;
    }
    const u8 buttons = event[0], right = event[1], down = std::min(-static_cast<i8>(event[2]), INT8_MAX);
    const u64 first = 0x40 | bitField(buttons, 0, 1) << 5 | bitField(buttons, 1, 1) << 4;
    Bytes packet = Bytes{}.le(1, first | down >> 6 << 2 | right >> 6).le(1, right & 0x3f).le(1, down & 0x3f);
    const bool isMiddleDown = bitSet(buttons, 2);
    if (std::exchange(wasMiddleDown_, isMiddleDown) || isMiddleDown) {
        packet.le(1, isMiddleDown ? 0x20 : 0);
    }
    line_.push(channel, packet);
}

std::vector<emu::Table> SerialMouse::decoded() const {
    return {{.title = "Serial mouse",
             .columns = {"power", "bytes to send"},
             .rows = {{hasPower_ ? "on" : "off", std::to_string(line_.waiting(emu::channel::kSerial[0]))}}}};
}

void SerialMouse::visitState(emu::StateVisitor& v) {
    v("line", line_)("hasPower", hasPower_)("wasMiddleDown", wasMiddleDown_);
}

}  // namespace glassbox::devices
