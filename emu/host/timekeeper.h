#pragma once

#include "emu/base/notify.h"
#include "emu/host/governor.h"
#include "emu/host/pacer.h"
#include "emu/host/time_options.h"
#include "emu/io/input_queue.h"

namespace glassbox::emu {

// Relates a machine's clocks to the host's, as the options ask. It changes them only through input.
class Timekeeper {
public:
    // Sleeps for at most so long, and returns whether input has come.
    using Sleep = std::function<bool(Nanoseconds)>;

    Timekeeper(const TimeOptions& options, const Clock& clock, Notify notify);

    // At each exchange with a machine that runs. One that is ahead is held up for a moment.
    void steer(InputQueue& inputs);
    bool isFixed() const { return fixedPace_.has_value(); }
    void pause() { governor_.pause(); }
    Nanoseconds horizon() const { return followsHost_ ? Nanoseconds{Governor::kHorizon} : kNever; }

    // How long an idle guest may go without steer().
    Nanoseconds patience() const;
    // Returns the virtual time that the wait has come to.
    Nanoseconds idle(Nanoseconds deadline, const Sleep& sleep);

    // For a machine that was switched on in an earlier run.
    void visitState(StateVisitor& v);

private:
    using DateSource = TimeOptions::DateSource;

    void look();
    void restrain();
    Nanoseconds sourceTime() const;
    void steerDate(InputQueue& inputs);

    const Clock& clock_;
    const Notify notify_;
    const std::optional<Pace> fixedPace_;
    const bool followsHost_;  // The governor is in use, and not the pacer.
    const DateSource dateSource_;
    Governor governor_;
    Pacer pacer_;
    // What the date's sources showed when the real-time clock had counted nothing.
    std::optional<Nanoseconds> dateAtPowerOn_, steadyAtPowerOn_;
    bool hasSaidLate_ = false;
};

}  // namespace glassbox::emu
