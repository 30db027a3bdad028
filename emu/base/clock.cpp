#include "emu/base/clock.h"

#include <algorithm>

namespace glassbox::emu {

namespace {
constexpr std::chrono::seconds kDateRange{i64{1} << 32};
}  // namespace

Timer* Clock::earliest() const {
    const auto found = std::ranges::min_element(timers_, {}, &Timer::deadline);
    return found == timers_.end() ? nullptr : *found;
}

void Clock::findNextDeadline() {
    const Timer* timer = earliest();
    nextDeadline_ = timer == nullptr ? kNever : timer->deadline();
}

void Clock::fireDueTimers() {
    while (nextDeadline_ <= now_) {
        Timer& timer = *earliest();
        timer.cancel();
        timer.expire_();
    }
}

std::chrono::seconds Clock::dateCount() const {
    return dateShift_ + std::chrono::floor<std::chrono::seconds>(isDateDriven_ ? Nanoseconds{0} : now_);
}

void Clock::shiftDate(std::chrono::seconds shift, bool isDriven) {
    const std::chrono::seconds wanted = std::clamp(dateCount() + shift, -kDateRange, kDateRange);
    isDateDriven_ = isDriven;
    dateShift_ += wanted - dateCount();
}

void Clock::visitState(StateVisitor& v) {
    v("now", now_);
    v.require(now_ >= Nanoseconds{0} && now_ < kEndOfTime + kEndOfTime / 2);
    if (isSteered_) {
        v("fraction", fraction_)("pace", pace_)("dateShift", dateShift_)("isDateDriven", isDateDriven_);
        v.require(fraction_ >= Pace{0} && fraction_ < kUsualPace && pace_ >= kShortestStep &&
                  pace_ <= kLongestStep);
        v.require(dateShift_ >= -4 * kDateRange && dateShift_ <= 4 * kDateRange);
    }
}

Timer::Timer(Clock& clock, std::function<void()> expire) : clock_(clock), expire_(std::move(expire)) {
    clock_.timers_.push_back(this);
}

Timer::~Timer() {
    std::erase(clock_.timers_, this);
    clock_.findNextDeadline();
}

void Timer::fireAt(Nanoseconds deadline) {
    deadline_ = deadline;
    clock_.findNextDeadline();
}

void Timer::visitState(StateVisitor& v) {
    v("deadline", deadline_);
    clock_.findNextDeadline();
}

}  // namespace glassbox::emu
