#pragma once

#include "emu/clock.h"
#include "emu/input_queue.h"

namespace glassbox::emu {

// The world around a machine. It affects the guest only through the queue and the length of an idle wait.
class Outside {
public:
    virtual ~Outside() = default;

    // Before each boot: supplies entropy and, the first time, the date.
    virtual void supplyBoot(InputQueue&) {}
    // Passes on the guest's output, and pushes what has arrived. It does not wait for input.
    virtual void exchange(InputQueue& inputs) = 0;
    // Waits while the guest idles. Returns `deadline`, or the earlier time at which there is input to
    // exchange.
    virtual Nanoseconds idle(const InputQueue& inputs, Nanoseconds now, Nanoseconds deadline) = 0;
    virtual bool hasInputEnded() const = 0;
    virtual bool wantsToQuit() const = 0;
};

}  // namespace glassbox::emu
