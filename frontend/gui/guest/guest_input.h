#pragma once

#include <SDL_events.h>

#include <set>

#include "emu/host/mailbox.h"

namespace glassbox::gui {

// The guest's keyboard and mouse.
class GuestInput {
public:
    explicit GuestInput(emu::Mailbox& mailbox) : mailbox_(mailbox) {}

    // Keys go by their place on the keyboard, so the guest's own layout applies. A mouse needs a grab.
    void take(const SDL_Event& event);
    // Presses the modifiers that are held, for a caller that has kept their own events back.
    void pressModifiers(Uint16 held);
    // Says where the pointer is, in parts of the screen's width and height.
    void pointAt(float x, float y);
    bool hasTablet() const { return mailbox_.hasTablet(); }
    bool isGrabbed() const { return isGrabbed_; }
    void grab();
    // Ends a grab, and lets go of every key and button.
    void release();

private:
    void sendKey(SDL_Scancode key, bool isDown);
    void sendMouse(int right, int up, int wheel);

    emu::Mailbox& mailbox_;
    std::set<SDL_Scancode> held_;
    std::array<u16, 2> place_{};
    u8 buttons_ = 0;
    bool isGrabbed_ = false;
};

}  // namespace glassbox::gui
