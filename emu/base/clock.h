#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "emu/base/state_visitor.h"
#include "ir/step_time.h"

namespace glassbox::emu {

using Nanoseconds = std::chrono::nanoseconds;
// The time that a step takes.
using Pace = std::chrono::duration<i64, std::ratio<1, std::nano::den << ir::kStepTimeFractionBits>>;

inline constexpr Nanoseconds kNever = Nanoseconds::max();
// After 146 years. An idle guest waits for nothing that is later, so that sums of times cannot overflow.
inline constexpr Nanoseconds kEndOfTime = kNever / 2;
inline constexpr Pace kUsualPace = Nanoseconds{1}, kLongestStep = Nanoseconds{1024};
inline constexpr Pace kShortestStep = kUsualPace / 32;  // Two reads of a counter of 1 GHz still differ.
// A yield or a read of a counter takes as long as so many more steps, so that polled delays pass in few.
inline constexpr u32 kSpinSteps = 50;

class Timer;

// Virtual time since power-on. It passes with the guest's steps, at a pace that is input like any other.
class Clock {
public:
    // What has made time pass while the guest was busy. Only differences mean anything.
    struct Work {
        i64 steps = 0;
        Nanoseconds accesses{0};  // As devices have declared them.
    };

    Nanoseconds now() const { return now_; }
    Pace fraction() const { return fraction_; }  // Of a nanosecond, which has passed since now().
    Nanoseconds nextDeadline() const { return nextDeadline_; }
    Pace pace() const { return pace_; }
    Work work() const { return work_; }
    // The fewest that reach the deadline, or else very many.
    u64 stepsUntil(Nanoseconds deadline) const {
        constexpr Nanoseconds kFar{i64{1} << 32};
        const Pace left = std::min(deadline - now_, kFar) - fraction_;
        return (left + pace_ - Pace{1}) / pace_;
    }

    void advance(Nanoseconds span) { now_ += span; }
    // A negative count takes steps back.
    void countSteps(i64 count) {
        work_.steps += count;
        pass(count * pace_);
    }
    // On a host that is quicker than the usual pace, devices are quicker too.
    void countAccess(Nanoseconds declared) {
        work_.accesses += declared;
        pass(declared.count() * std::min(pace_, kUsualPace));
    }
    // Fires each timer whose deadline has come: earliest first, then in order of construction.
    void fireDueTimers();

    // Until this is called the pace is the usual one, and the date follows virtual time.
    void acceptSteering() { isSteered_ = true; }
    bool isSteered() const { return isSteered_; }
    void setPace(Pace pace) { pace_ = std::clamp(pace, kShortestStep, kLongestStep); }

    // What a board's real-time clock has counted since power-on.
    std::chrono::seconds dateCount() const;
    // Whether that count moves only by shiftDate().
    bool isDateDriven() const { return isDateDriven_; }
    void shiftDate(std::chrono::seconds shift, bool isDriven);

    void visitState(StateVisitor& v);

private:
    friend class Timer;

    void pass(Pace span) {
        fraction_ += span;
        const Nanoseconds whole{fraction_.count() >> ir::kStepTimeFractionBits};
        now_ += whole;
        fraction_ -= whole;
    }
    Timer* earliest() const;
    void findNextDeadline();

    Nanoseconds now_{0};
    Pace fraction_{0};
    Pace pace_ = kUsualPace;
    Work work_;
    Nanoseconds nextDeadline_ = kNever;
    std::vector<Timer*> timers_;
    std::chrono::seconds dateShift_{0};
    bool isDateDriven_ = false;
    bool isSteered_ = false;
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
