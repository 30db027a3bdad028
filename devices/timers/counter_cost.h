#pragma once

#include "emu/base/clock.h"
#include "emu/bus/access_cost.h"

namespace glassbox::devices {

// Reading the time is no wait for another CPU, and a guest that compares two clocks must not lose its turn
// between them. Boards of revision 2, whose clock is not steered, count it as polling all the same.
inline emu::AccessCost costOfCounter(const emu::Clock& clock, bool isStore) {
    return {emu::AccessCost::kOfBus, !isStore && !clock.isSteered()};
}

}  // namespace glassbox::devices
