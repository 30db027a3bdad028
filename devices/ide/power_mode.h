#pragma once

#include "emu/base/clock.h"
#include "emu/base/state_visitor.h"

namespace glassbox::devices {

// Whether a drive spins (ATA/ATAPI-6, 6.11). It spins up at once, so its timer is only looked at when asked.
class PowerMode {
public:
    explicit PowerMode(const emu::Clock& clock) : clock_(clock) {}

    bool isAsleep() const { return isAsleep_; }
    bool isStandingBy() const { return clock_.now() >= emu::Nanoseconds{stopsAt_}; }

    void spinUp() {
        stopsAt_ = (seconds_ == 0 ? emu::kNever : clock_.now() + std::chrono::seconds{seconds_}).count();
    }
    void standBy() { stopsAt_ = 0; }
    void sleep() {
        standBy();
        isAsleep_ = true;
    }
    void wakeFromSleep() { isAsleep_ = false; }
    // Takes the count of IDLE or STANDBY, and returns false for the one that is reserved.
    bool setStandbyTimer(u8 code) {
        constexpr u16 kMinute = 60;
        switch (code) {
            case 252: seconds_ = 21 * kMinute; break;
            case 253: seconds_ = 8 * 60 * kMinute; break;
            case 254: return false;
            case 255: seconds_ = 21 * kMinute + 15; break;
            default: seconds_ = code <= 240 ? 5 * code : (code - 240) * 30 * kMinute;
        }
        return true;
    }

    void reset() {
        seconds_ = 0;
        wakeFromSleep();
        spinUp();
    }
    void visitState(emu::StateVisitor& v) {
        v("stopsAt", stopsAt_)("seconds", seconds_)("isAsleep", isAsleep_);
    }

private:
    const emu::Clock& clock_;
    emu::Nanoseconds::rep stopsAt_ = 0;
    u16 seconds_ = 0;  // Without an access, after which it stands by. With 0 it never does.
    bool isAsleep_ = false;
};

}  // namespace glassbox::devices
