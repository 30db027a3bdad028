#include "frontend/commands/pointer.h"

#include <algorithm>

#include "emu/base/input_error.h"
#include "emu/io/pointer_events.h"

namespace glassbox::frontend {

namespace {

bool serves(const emu::InputQueue& inputs, emu::Channel channel) {
    return std::ranges::count(inputs.servedChannels(), channel) != 0;
}

i64 limited(i64 distance) { return std::clamp(distance, -Pointer::kFarEdge, Pointer::kFarEdge); }

}  // namespace

bool Pointer::exists(const emu::InputQueue& inputs) {
    return isTablet(inputs) || serves(inputs, emu::channel::kMouse);
}
bool Pointer::isTablet(const emu::InputQueue& inputs) { return serves(inputs, emu::channel::kPointer); }

void Pointer::move(const emu::InputQueue& inputs, i64 right, i64 down) {
    report(inputs, limited(right), limited(down), 0);
}

void Pointer::pointAt(const emu::InputQueue& inputs, i64 x, i64 y) {
    if (!isTablet(inputs)) {
        throw emu::InputError("only a tablet can point at a place; add -device usb-tablet or virtio-tablet");
    }
    report(inputs, limited(x) - x_, limited(y) - y_, 0);
}

void Pointer::turnWheel(const emu::InputQueue& inputs, i64 clicksUp) {
    if (clicksUp != 0) {
        report(inputs, 0, 0, -limited(clicksUp));
    }
}

void Pointer::setButtons(const emu::InputQueue& inputs, u8 buttons) {
    buttons_ = buttons;
    report(inputs, 0, 0, 0);
}

void Pointer::report(const emu::InputQueue& inputs, i64 right, i64 down, i64 wheel) {
    if (isTablet(inputs)) {
        x_ = std::clamp<i64>(x_ + right, 0, kFarEdge);
        y_ = std::clamp<i64>(y_ + down, 0, kFarEdge);
        return post_(emu::channel::kPointer, emu::tabletEvent(buttons_, wheel, x_, y_));
    }
    if (!exists(inputs)) {
        throw emu::InputError("the machine has no mouse or tablet");
    }
    for (const std::vector<u8>& event : emu::mouseEvents(buttons_, right, -down, wheel)) {
        post_(emu::channel::kMouse, event);
    }
}

}  // namespace glassbox::frontend
