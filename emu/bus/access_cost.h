#pragma once

#include <chrono>

namespace glassbox::emu {

// What an access to a device takes beside its step.
struct AccessCost {
    // That of the ISA bus, and near enough that of a read over PCI. Polled delays then pass in few steps.
    static constexpr std::chrono::nanoseconds kOfBus{1000};

    // An access that takes none is done like one of RAM, within compiled code. It must be a read that has no
    // effect, and does not depend on the clock.
    std::chrono::nanoseconds time = kOfBus;
    bool mayPoll = false;  // It may be a wait for something that another CPU does, so it shortens the turn.

    static constexpr AccessCost overBus(bool isStore) { return {kOfBus, !isStore}; }
    bool isFree() const { return time.count() == 0; }
};

}  // namespace glassbox::emu
