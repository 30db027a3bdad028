#include "frontend/commands/pointer.h"

#include <algorithm>

#include "emu/base/input_error.h"

namespace glassbox::frontend {

namespace {

bool serves(const emu::InputQueue& inputs, emu::Channel channel) {
    return std::ranges::count(inputs.servedChannels(), channel) != 0;
}

i64 limited(i64 distance) { return std::clamp(distance, -Pointer::kFarEdge, Pointer::kFarEdge); }

u8 takeStep(i64& distance) {
    const i64 step = std::clamp<i64>(distance, -INT8_MAX, INT8_MAX);
    distance -= step;
    return static_cast<u8>(step);
}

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
        return post_(emu::channel::kPointer,
                     std::array{buttons_, takeStep(wheel), static_cast<u8>(x_), static_cast<u8>(x_ >> 8),
                                static_cast<u8>(y_), static_cast<u8>(y_ >> 8)});
    }
    if (!exists(inputs)) {
        throw emu::InputError("the machine has no mouse or tablet");
    }
    i64 up = -down;
    do {
        post_(emu::channel::kMouse, std::array{buttons_, takeStep(right), takeStep(up), takeStep(wheel)});
    } while (right != 0 || up != 0 || wheel != 0);
}

}  // namespace glassbox::frontend
