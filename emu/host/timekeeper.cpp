#include "emu/host/timekeeper.h"

#include <csignal>
#include <thread>
#include <utility>

namespace glassbox::emu {

namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;

std::optional<Pace> fixedPaceOf(const TimeOptions& options, const Clock& clock) {
    if (!clock.isSteered()) {
        return kUsualPace;
    }
    return options.isFixed == true ? std::optional{kUsualPace * (1 << options.shift.value_or(0))}
                                   : std::nullopt;
}

// A program that blocks SIGCONT can tell so from a host that was merely busy.
bool wasSuspended() {
    sigset_t continuation;
    sigemptyset(&continuation);
    sigaddset(&continuation, SIGCONT);
    const timespec atOnce{};
    return sigtimedwait(&continuation, nullptr, &atOnce) == SIGCONT;
}

}  // namespace

Timekeeper::Timekeeper(const TimeOptions& options, const Clock& clock, Notify notify)
    : clock_(clock),
      notify_(std::move(notify)),
      fixedPace_(fixedPaceOf(options, clock)),
      followsHost_(!fixedPace_ || options.aligns),
      dateSource_(clock.isSteered()
                      ? options.dateSource.value_or(fixedPace_ ? DateSource::Virtual : DateSource::HostDate)
                      : DateSource::Virtual) {}

void Timekeeper::visitState(StateVisitor& v) {
    v("dateAtPowerOn", dateAtPowerOn_);
    v.require(dateAtPowerOn_.value_or(0s) > -kEndOfTime && dateAtPowerOn_.value_or(0s) < kEndOfTime);
}

void Timekeeper::look() {
    constexpr Nanoseconds kSuspiciousLag = 50ms;
    const Nanoseconds hostNow = hostClock();
    governor_.look(clock_, hostNow);
    if (governor_.target(hostNow) - clock_.now() > kSuspiciousLag && wasSuspended()) {
        governor_.pause();
        governor_.look(clock_, hostNow);
    }
}

void Timekeeper::steer(InputQueue& inputs) {
    std::optional<Pace> pace = fixedPace_;
    if (followsHost_) {
        look();
        const Nanoseconds hostNow = hostClock();
        if (!fixedPace_) {
            pace = governor_.choosePace(clock_, hostNow);
        } else if (governor_.target(hostNow) - clock_.now() > 1s && !std::exchange(hasSaidLate_, true)) {
            notify_(
                "warning: the guest is late by over a second; a larger -icount shift= would let it keep up");
        }
        restrain();
    }
    if (pace && pace != clock_.pace()) {
        inputs.pushNumber(channel::kStepTime, pace->count());
    }
    steerDate(inputs);
}

void Timekeeper::restrain() {
    const Nanoseconds start = hostClock();
    if (const Nanoseconds lead = governor_.lead(clock_.now(), start); lead > 0ns) {
        std::this_thread::sleep_for(lead);
        governor_.noteRest(hostClock() - start);
    }
}

// Since power-on.
Nanoseconds Timekeeper::sourceTime() const {
    return dateSource_ == DateSource::HostDate
               ? std::chrono::system_clock::now().time_since_epoch() - dateAtPowerOn_.value_or(0s)
               : hostClock() - steadyAtPowerOn_.value_or(0s);
}

// Beside a clock that keeps real time, the date runs by itself and needs a shift only after a pause. Beside a
// fixed one it must be driven.
void Timekeeper::steerDate(InputQueue& inputs) {
    const bool isDriven = dateSource_ != DateSource::Virtual && fixedPace_;
    seconds shift{0};
    if (dateSource_ == DateSource::Virtual) {
        dateAtPowerOn_.reset();
    } else {
        Nanoseconds counted = clock_.dateCount();
        if (!isDriven) {
            counted += governor_.target(hostClock()) - std::chrono::floor<seconds>(clock_.now());
        }
        std::optional<Nanoseconds>& origin =
            dateSource_ == DateSource::HostDate ? dateAtPowerOn_ : steadyAtPowerOn_;
        if (!origin) {
            origin = sourceTime() - counted;
        }
        shift = std::chrono::duration_cast<seconds>(sourceTime() - counted);
    }
    if (shift != 0s || isDriven != clock_.isDateDriven()) {
        inputs.pushNumbers(channel::kDateShift,
                           std::array<u64, 2>{static_cast<u64>(shift.count()), isDriven});
    }
}

Nanoseconds Timekeeper::patience() const {
    const bool isDriven = dateSource_ != DateSource::Virtual && fixedPace_;
    return isDriven ? std::clamp<Nanoseconds>(clock_.dateCount() + 1s - sourceTime(), 0s, 1s) : kNever;
}

Nanoseconds Timekeeper::idle(Nanoseconds deadline, const Sleep& sleep) {
    const Nanoseconds now = clock_.now(), start = hostClock();
    Nanoseconds reached = now;
    if (followsHost_) {
        look();
        governor_.beginIdle(now, start);
        reached = governor_.virtualTime(start);
        for (bool hasInput = false; !hasInput && reached < deadline;) {
            const Nanoseconds wakeUp = governor_.hostTimeFor(deadline);
            hasInput = sleep(std::max(wakeUp - hostClock(), 0ns));
            reached = governor_.virtualTime(hostClock());
        }
        governor_.noteRest(hostClock() - start);
    } else {
        pacer_.beginIdle(now, start);
        reached = pacer_.virtualTime(start);
        for (bool hasInput = false; !hasInput && reached < deadline;
             reached = pacer_.virtualTime(hostClock())) {
            hasInput = sleep(deadline - reached);
        }
        pacer_.endIdle(hostClock());
    }
    return std::min(reached, deadline);
}

}  // namespace glassbox::emu
