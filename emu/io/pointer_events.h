#pragma once

#include <algorithm>
#include <vector>

#include "ir/integers.h"

// The events of channel::kPointer and channel::kMouse.
namespace glassbox::emu {

// As much of the distance as one event can hold.
inline u8 takeStep(i64& distance) {
    const i64 step = std::clamp<i64>(distance, -INT8_MAX, INT8_MAX);
    distance -= step;
    return static_cast<u8>(step);
}

inline std::vector<u8> tabletEvent(u8 buttons, i64 wheel, u16 x, u16 y) {
    return {buttons,
            takeStep(wheel),
            static_cast<u8>(x),
            static_cast<u8>(x >> 8),
            static_cast<u8>(y),
            static_cast<u8>(y >> 8)};
}

// There is at least one.
inline std::vector<std::vector<u8>> mouseEvents(u8 buttons, i64 right, i64 up, i64 wheel) {
    std::vector<std::vector<u8>> events;
    do {
        events.push_back({buttons, takeStep(right), takeStep(up), takeStep(wheel)});
    } while (right != 0 || up != 0 || wheel != 0);
    return events;
}

}  // namespace glassbox::emu
