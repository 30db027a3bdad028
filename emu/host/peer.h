#pragma once

#include <poll.h>

#include "emu/base/clock.h"
#include "emu/io/input_queue.h"

namespace glassbox::emu {

// Something on the host that must be attended to while a machine runs, such as a network.
class Peer {
public:
    virtual ~Peer() = default;

    // Adds what would end an idle wait. Returns how long that may take at most.
    virtual Nanoseconds prepareToWait(const InputQueue& inputs, std::vector<pollfd>& descriptors) = 0;
    // It does not wait.
    virtual void exchange(InputQueue&) {}
    virtual bool mayBringInput() const { return false; }
    virtual bool wantsToQuit() const { return false; }
};

}  // namespace glassbox::emu
