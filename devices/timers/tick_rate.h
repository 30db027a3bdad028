#pragma once

#include "emu/base/clock.h"

namespace glassbox::devices {

// An oscillator that has run since power-on.
struct TickRate {
    u64 hertz;

    u64 ticksAt(emu::Nanoseconds time) const { return u128(time.count()) * hertz / std::nano::den; }
    // The first moment at which ticksAt() reaches `tick`.
    emu::Nanoseconds timeOf(u128 tick) const {
        const u128 time = (tick * std::nano::den + hertz - 1) / hertz;
        return time >= u128(emu::kNever.count()) ? emu::kNever : emu::Nanoseconds{static_cast<i64>(time)};
    }
};

}  // namespace glassbox::devices
