#pragma once

#include <optional>

#include "emu/base/clock.h"

namespace glassbox::emu {

// Keeps virtual time with the host's. It chooses the pace of a busy guest, and the length of an idle one's
// waits. Host times count from any fixed origin.
class Governor {
public:
    // It needs a look after so much virtual time, since a guest may suddenly run a hundred times as fast.
    static constexpr std::chrono::milliseconds kHorizon{4};

    // The time until the next look or wait is not the guest's, and what it lags is forgiven.
    void pause() { hostAtPowerOn_.reset(); }
    // Compares the two times. All below needs a look since the last pause.
    void look(const Clock& clock, Nanoseconds hostNow);
    // Where virtual time should be.
    Nanoseconds target(Nanoseconds hostNow) const { return hostNow - *hostAtPowerOn_; }
    // After a look, if the pace is to change. Changes are few, since a recording holds each.
    std::optional<Pace> choosePace(const Clock& clock, Nanoseconds hostNow);
    // How long a guest that is too far ahead must be held up. noteRest() takes what it came to.
    Nanoseconds lead(Nanoseconds now, Nanoseconds hostNow) const;
    void noteRest(Nanoseconds hostSpan) { window_.host += hostSpan; }

    // An idle guest makes up for its lag or its lead, but gradually. noteRest() takes these waits too.
    void beginIdle(Nanoseconds now, Nanoseconds hostNow);
    Nanoseconds virtualTime(Nanoseconds hostNow) const;
    Nanoseconds hostTimeFor(Nanoseconds deadline) const;

private:
    // Since the pace was last considered. Its start moves on by the time that was not spent working.
    struct Window {
        Nanoseconds host{0};
        Clock::Work work;
    };

    bool takeAllowance(Nanoseconds hostNow, i64 reserve);

    std::optional<Nanoseconds> hostAtPowerOn_;
    Window window_;
    Nanoseconds allowanceSpentUntil_ = Nanoseconds::min();
    // Of an idle wait: when it began, and the least and the most that virtual time comes to at once.
    Nanoseconds idleSince_{0}, idleLeast_{0}, idleMost_{0};
};

}  // namespace glassbox::emu
