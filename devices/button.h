#pragma once

#include "emu/io/input_queue.h"

namespace glassbox::devices {

// Presses that come together count as one.
inline void onPress(emu::InputQueue& inputs, emu::Channel button, std::function<void()> act) {
    inputs.onArrival(button, [&inputs, button, act = std::move(act)] {
        if (!inputs.take(button, inputs.waiting(button)).empty()) {
            act();
        }
    });
}

}  // namespace glassbox::devices
