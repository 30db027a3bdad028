#pragma once

#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"
#include "emu/io/input_queue.h"

namespace glassbox::test {

// The far end of an interrupt line.
struct Probe {
    bool level = false;
    emu::IrqLine line() {
        return emu::IrqLine{[this](bool raised) { level = raised; }};
    }
};

// What a device needs around it.
struct Bench {
    emu::Clock clock;
    emu::InputQueue inputs;
    Probe irq;

    void wait(emu::Nanoseconds span) {
        clock.advance(span);
        clock.fireDueTimers();
    }
};

// The low bytes of the eight identification registers, the first one lowest.
inline u64 identification(emu::Device& device) {
    u64 id = 0;
    for (unsigned index = 0; index < 8; ++index) {
        id |= device.read(0xfe0 + 4 * index, 4) << 8 * index;
    }
    return id;
}

}  // namespace glassbox::test
