#include "emu/clock.h"

#include <algorithm>

namespace glassbox::emu {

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
