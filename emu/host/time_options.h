#pragma once

#include "emu/base/state_visitor.h"

namespace glassbox::emu {

// What the user asks of the guest's clocks.
struct TimeOptions {
    static constexpr u32 kMostShift = 10;
    // What the real-time clock follows: virtual time, or the host's date, or the host's steady clock.
    enum class DateSource : u8 { Virtual, HostDate, HostSteady };

    std::optional<bool> isFixed;  // Unless it is, the pace follows the host's time.
    std::optional<u32> shift;     // A step of the fixed clock takes 2 to this power nanoseconds.
    bool aligns = false;          // The fixed clock does not run ahead of the host's.
    bool sleeps = true;           // Without it, an idle guest is at its next deadline at once.
    std::optional<DateSource> dateSource;

    void visitState(StateVisitor& v) {
        v("isFixed", isFixed)("shift", shift)("aligns", aligns)("dateSource", dateSource);
        v.require(shift <= kMostShift);
    }
};

}  // namespace glassbox::emu
