#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "emu/state_visitor.h"

namespace glassbox::emu {

using Nanoseconds = std::chrono::nanoseconds;

inline constexpr Nanoseconds kNever = Nanoseconds::max();
// After 146 years. An idle guest waits for nothing that is later, so that sums of times cannot overflow.
inline constexpr Nanoseconds kEndOfTime = kNever / 2;
// A step takes 1 ns. These come on top, so that polled delays pass in few steps.
inline constexpr Nanoseconds kDeviceAccessTime{1000};
inline constexpr Nanoseconds kSpinTime{50};  // A yield, or a read of a counter.

class Timer;

// Virtual time since power-on.
class Clock {
public:
    Nanoseconds now() const { return now_; }
    Nanoseconds nextDeadline() const { return nextDeadline_; }
    void advance(Nanoseconds span) { now_ += span; }
    // Fires each timer whose deadline has come: earliest first, then in order of construction.
    void fireDueTimers();

    void visitState(StateVisitor& v) {
        v("now", now_);
        v.require(now_ >= Nanoseconds{0} && now_ < kEndOfTime + kEndOfTime / 2);
    }

private:
    friend class Timer;
    Timer* earliest() const;
    void findNextDeadline();

    Nanoseconds now_{0};
    Nanoseconds nextDeadline_ = kNever;
    std::vector<Timer*> timers_;
};

// Calls back once, between two steps, when virtual time has reached its deadline.
class Timer {
public:
    Timer(Clock& clock, std::function<void()> expire);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

    void fireAt(Nanoseconds deadline);
    void cancel() { fireAt(kNever); }
    Nanoseconds deadline() const { return deadline_; }
    bool isSet() const { return deadline_ != kNever; }

    void visitState(StateVisitor& v);

private:
    friend class Clock;

    Clock& clock_;
    std::function<void()> expire_;
    Nanoseconds deadline_ = kNever;
};

}  // namespace glassbox::emu
