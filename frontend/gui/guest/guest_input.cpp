#include "frontend/gui/guest/guest_input.h"

#include <algorithm>
#include <utility>

#include "emu/io/keys.h"
#include "emu/io/pointer_events.h"

namespace glassbox::gui {

namespace {

// In the order of their scan codes.
constexpr std::array kModifierBits{KMOD_LCTRL, KMOD_LSHIFT, KMOD_LALT, KMOD_LGUI,
                                   KMOD_RCTRL, KMOD_RSHIFT, KMOD_RALT, KMOD_RGUI};

// SDL numbers keys by their USB usage.
const emu::Key* keyAt(SDL_Scancode place) {
    static_assert(emu::kKeys.size() == SDL_SCANCODE_APPLICATION + 1 - SDL_SCANCODE_A);
    if (place >= SDL_SCANCODE_A && place <= SDL_SCANCODE_APPLICATION) {
        return &emu::kKeys[place - SDL_SCANCODE_A];
    }
    const bool isModifier = place >= SDL_SCANCODE_LCTRL && place <= SDL_SCANCODE_RGUI;
    return isModifier ? &emu::kModifierKeys[place - SDL_SCANCODE_LCTRL] : nullptr;
}

u8 buttonBit(Uint8 button) {
    return button == SDL_BUTTON_LEFT     ? 1
           : button == SDL_BUTTON_RIGHT  ? 2
           : button == SDL_BUTTON_MIDDLE ? 4
                                         : 0;
}

}  // namespace

void GuestInput::take(const SDL_Event& event) {
    if (event.type == SDL_KEYDOWN || event.type == SDL_KEYUP) {
        sendKey(event.key.keysym.scancode, event.type == SDL_KEYDOWN);
    } else if (!isGrabbed_ && !hasTablet()) {
        return;
    } else if (event.type == SDL_MOUSEMOTION && !hasTablet()) {
        sendMouse(event.motion.xrel, -event.motion.yrel, 0);
    } else if (event.type == SDL_MOUSEWHEEL) {
        sendMouse(0, 0, -event.wheel.y);
    } else if (event.type == SDL_MOUSEBUTTONDOWN || event.type == SDL_MOUSEBUTTONUP) {
        const u8 bit = buttonBit(event.button.button);
        buttons_ = event.type == SDL_MOUSEBUTTONDOWN ? buttons_ | bit : buttons_ & ~bit;
        sendMouse(0, 0, 0);
    }
}

void GuestInput::pressModifiers(Uint16 held) {
    for (unsigned index = 0; index < kModifierBits.size(); ++index) {
        const auto place = static_cast<SDL_Scancode>(SDL_SCANCODE_LCTRL + index);
        if ((held & kModifierBits[index]) != 0 && !held_.contains(place)) {
            sendKey(place, true);
        }
    }
}

void GuestInput::grab() {
    isGrabbed_ = true;
    SDL_SetRelativeMouseMode(hasTablet() ? SDL_FALSE : SDL_TRUE);
}

void GuestInput::release() {
    while (!held_.empty()) {
        sendKey(*held_.begin(), false);
    }
    if (std::exchange(buttons_, 0) != 0) {
        sendMouse(0, 0, 0);
    }
    if (std::exchange(isGrabbed_, false)) {
        SDL_SetRelativeMouseMode(SDL_FALSE);
    }
}

void GuestInput::sendKey(SDL_Scancode key, bool isDown) {
    const emu::Key* found = keyAt(key);
    if (found == nullptr || (!isDown && held_.erase(key) == 0)) {
        return;
    }
    if (isDown) {
        held_.insert(key);
    }
    mailbox_.post(emu::channel::kKeyboard, found->bytes(isDown));
}

void GuestInput::pointAt(float x, float y) {
    const auto scaled = [](float part) { return static_cast<u16>(std::clamp(part, 0.0F, 1.0F) * INT16_MAX); };
    const std::array place{scaled(x), scaled(y)};
    if (std::exchange(place_, place) != place && hasTablet()) {
        sendMouse(0, 0, 0);
    }
}

void GuestInput::sendMouse(int right, int up, int wheel) {
    if (hasTablet()) {
        return mailbox_.post(emu::channel::kPointer, emu::tabletEvent(buttons_, wheel, place_[0], place_[1]));
    }
    for (const std::vector<u8>& event : emu::mouseEvents(buttons_, right, up, wheel)) {
        mailbox_.post(emu::channel::kMouse, event);
    }
}

}  // namespace glassbox::gui
