#pragma once

#include "emu/host/peer.h"

namespace glassbox::emu {

// While it lives, SIGINT, SIGTERM and SIGHUP ask the run to end. A second one has its usual effect.
// There can be only one at a time.
class Interruption final : public Peer {
public:
    Interruption();
    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;
    // Lets the signal that came, if any, have its usual effect.
    ~Interruption() override;

    Nanoseconds prepareToWait(const InputQueue& inputs, std::vector<pollfd>& descriptors) override;
    bool wantsToQuit() const override;
};

}  // namespace glassbox::emu
