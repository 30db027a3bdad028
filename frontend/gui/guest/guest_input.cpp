#include "frontend/gui/guest/guest_input.h"

#include <algorithm>
#include <utility>

namespace glassbox::gui {

namespace {

constexpr u8 kExtended = 0xe0, kReleased = 0xf0;

// Scan codes of set 2 by USB usage, which is how SDL numbers keys. A high byte is a prefix.
// clang-format off
constexpr std::array<u16, SDL_SCANCODE_APPLICATION + 1 - SDL_SCANCODE_A> kKeys{
    0x1c, 0x32, 0x21, 0x23, 0x24, 0x2b, 0x34, 0x33, 0x43, 0x3b, 0x42, 0x4b, 0x3a,  // A to M
    0x31, 0x44, 0x4d, 0x15, 0x2d, 0x1b, 0x2c, 0x3c, 0x2a, 0x1d, 0x22, 0x35, 0x1a,  // N to Z
    0x16, 0x1e, 0x26, 0x25, 0x2e, 0x36, 0x3d, 0x3e, 0x46, 0x45,                    // 1 to 0
    0x5a, 0x76, 0x66, 0x0d, 0x29,                                                  // Enter to Space
    0x4e, 0x55, 0x54, 0x5b, 0x5d, 0x5d, 0x4c, 0x52, 0x0e, 0x41, 0x49, 0x4a, 0x58,  // Minus to Caps Lock
    0x05, 0x06, 0x04, 0x0c, 0x03, 0x0b, 0x83, 0x0a, 0x01, 0x09, 0x78, 0x07,        // F1 to F12
    0xe07c, 0x7e, 0,                                                               // Print Screen to Pause
    0xe070, 0xe06c, 0xe07d, 0xe071, 0xe069, 0xe07a,                                // Insert to Page Down
    0xe074, 0xe06b, 0xe072, 0xe075,                                                // The arrows
    0x77, 0xe04a, 0x7c, 0x7b, 0x79, 0xe05a,                                        // The keypad
    0x69, 0x72, 0x7a, 0x6b, 0x73, 0x74, 0x6c, 0x75, 0x7d, 0x70, 0x71,
    0x61, 0xe02f};                                                                 // The 102nd key, Menu
// clang-format on
constexpr std::array<u8, 8> kPause{0xe1, 0x14, 0x77, 0xe1, 0xf0, 0x14, 0xf0, 0x77};  // It has no release.

struct Modifier {
    SDL_Scancode key;
    SDL_Keymod bit;
    u16 code;
};
constexpr std::array<Modifier, 8> kModifiers{{
    {SDL_SCANCODE_LCTRL, KMOD_LCTRL, 0x14},
    {SDL_SCANCODE_LSHIFT, KMOD_LSHIFT, 0x12},
    {SDL_SCANCODE_LALT, KMOD_LALT, 0x11},
    {SDL_SCANCODE_LGUI, KMOD_LGUI, 0xe01f},
    {SDL_SCANCODE_RCTRL, KMOD_RCTRL, 0xe014},
    {SDL_SCANCODE_RSHIFT, KMOD_RSHIFT, 0x59},
    {SDL_SCANCODE_RALT, KMOD_RALT, 0xe011},
    {SDL_SCANCODE_RGUI, KMOD_RGUI, 0xe027},
}};

u16 codeOf(SDL_Scancode key) {
    if (key >= SDL_SCANCODE_A && key <= SDL_SCANCODE_APPLICATION) {
        return kKeys[key - SDL_SCANCODE_A];
    }
    const auto* modifier = std::ranges::find(kModifiers, key, &Modifier::key);
    return modifier != kModifiers.end() ? modifier->code : 0;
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
    } else if (!isGrabbed_) {
        return;
    } else if (event.type == SDL_MOUSEMOTION) {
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
    for (const Modifier& modifier : kModifiers) {
        if ((held & modifier.bit) != 0 && !held_.contains(modifier.key)) {
            sendKey(modifier.key, true);
        }
    }
}

void GuestInput::grab() {
    isGrabbed_ = true;
    SDL_SetRelativeMouseMode(SDL_TRUE);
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
    if (key == SDL_SCANCODE_PAUSE && isDown) {
        mailbox_.post(emu::Channel::Keyboard, {kPause.begin(), kPause.end()});
    }
    const u16 code = codeOf(key);
    if (code == 0 || (!isDown && held_.erase(key) == 0)) {
        return;
    }
    std::vector<u8> bytes;
    if (code >> 8 == kExtended) {
        bytes.push_back(kExtended);
    }
    if (isDown) {
        held_.insert(key);
    } else {
        bytes.push_back(kReleased);
    }
    bytes.push_back(code & 0xff);
    mailbox_.post(emu::Channel::Keyboard, std::move(bytes));
}

void GuestInput::sendMouse(int right, int up, int wheel) {
    const auto takeStep = [](int& distance) {
        const int step = std::clamp(distance, -INT8_MAX, INT8_MAX);
        distance -= step;
        return static_cast<u8>(step);
    };
    do {
        mailbox_.post(emu::Channel::Mouse, {buttons_, takeStep(right), takeStep(up), takeStep(wheel)});
    } while (right != 0 || up != 0 || wheel != 0);
}

}  // namespace glassbox::gui
