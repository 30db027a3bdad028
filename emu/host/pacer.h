#pragma once

#include "emu/base/clock.h"

namespace glassbox::emu {

inline Nanoseconds hostClock() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Ties a fixed clock to the host's while a guest idles. Waits aim at absolute times, so late wake-ups and the
// short work between them do not add up to drift. A busy guest runs as fast as it can, and neither repays nor
// gets back the difference. Host times count from any fixed origin.
class Pacer {
public:
    void beginIdle(Nanoseconds virtualNow, Nanoseconds hostNow);
    void endIdle(Nanoseconds hostNow) { lastWake_ = hostNow; }
    Nanoseconds virtualTime(Nanoseconds hostNow) const { return hostNow - hostAtPowerOn_; }

private:
    Nanoseconds hostAtPowerOn_{0};
    Nanoseconds lastWake_ = Nanoseconds::min();
};

}  // namespace glassbox::emu
