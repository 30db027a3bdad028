#include "emu/host/pacer.h"

#include <algorithm>

namespace glassbox::emu {

namespace {
constexpr std::chrono::milliseconds kLongestShortWork{10};
// A guest that is further behind, as after the process was suspended, does not race to catch up.
constexpr std::chrono::milliseconds kGreatestLag{100};
}  // namespace

void Pacer::beginIdle(Nanoseconds virtualNow, Nanoseconds hostNow) {
    const bool wasBusy = lastWake_ < hostNow - kLongestShortWork;
    const Nanoseconds lag = wasBusy ? Nanoseconds{0} : virtualTime(hostNow) - virtualNow;
    hostAtPowerOn_ = hostNow - virtualNow - std::clamp<Nanoseconds>(lag, Nanoseconds{0}, kGreatestLag);
}

}  // namespace glassbox::emu
