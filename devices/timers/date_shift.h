#pragma once

#include "emu/base/clock.h"
#include "emu/io/input_queue.h"

namespace glassbox::devices {

// For a real-time clock: carries out what has arrived on channel::kDateShift, and returns how far the date
// moves.
inline std::chrono::seconds takeDateShift(emu::InputQueue& inputs, emu::Clock& clock) {
    const std::chrono::seconds before = clock.dateCount();
    while (inputs.waiting(emu::channel::kDateShift) != 0) {
        const std::chrono::seconds shift{static_cast<i32>(inputs.takeNumber(emu::channel::kDateShift))};
        clock.shiftDate(shift, inputs.takeNumber(emu::channel::kDateShift) != 0);
    }
    return clock.dateCount() - before;
}

}  // namespace glassbox::devices
