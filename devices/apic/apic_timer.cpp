#include "devices/apic/apic_timer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "devices/words.h"

namespace glassbox::devices {

ApicTimer::ApicTimer(emu::Clock& clock, TimeOfTimestamp timeOf, std::function<void()> interrupt,
                     emu::Nanoseconds leastSpacing)
    : clock_(clock),
      timeOf_(std::move(timeOf)),
      interrupt_(std::move(interrupt)),
      leastSpacing_(leastSpacing),
      timer_(clock, [this] { expire(); }) {}

void ApicTimer::reset() {
    mode_ = Mode::OneShot;
    tscDeadline_ = divide_ = 0;
    setInitialCount(0);
}

void ApicTimer::visitState(emu::StateVisitor& v) {
    v("timer", timer_)("zeroAt", zeroAt_)("tscDeadline", tscDeadline_)("initialCount", initialCount_);
    v("divide", divide_)("mode", mode_);
    v.require(zeroAt_.count() >= 0 &&
              (zeroAt_ == emu::kNever || zeroAt_ - clock_.now() < std::chrono::hours{1}));
    v.require(mode_ != Mode::Periodic || (zeroAt_ == emu::kNever ? !timer_.isSet() : initialCount_ != 0));
}

emu::Nanoseconds ApicTimer::tick() const {
    const u32 code = (divide_ & 3) | bitField(divide_, 3, 1) << 2;
    return emu::Nanoseconds{1 << (code + 1) % 8};
}

u32 ApicTimer::currentCount() const {
    if (zeroAt_ == emu::kNever) {
        return 0;
    }
    if (const emu::Nanoseconds left = zeroAt_ - clock_.now(); left.count() > 0) {
        return (left + tick() - emu::Nanoseconds{1}) / tick();
    }
    return mode_ == Mode::Periodic ? initialCount_ - (clock_.now() - zeroAt_) / tick() % initialCount_ : 0;
}

emu::Table ApicTimer::decoded() const {
    constexpr std::array kModes{"one-shot", "periodic", "TSC deadline", "reserved"};
    emu::Table table{"Timer"};
    table.rows.push_back({"mode", kModes[static_cast<unsigned>(mode_) % kModes.size()]});
    if (mode_ == Mode::TscDeadline) {
        table.rows.push_back({"deadline", fmt::format("{:#x}", tscDeadline_)});
    } else {
        table.rows.push_back({"count", fmt::format("{} of {}, at 1 GHz divided by {}", currentCount(),
                                                   initialCount_, divisor())});
    }
    const bool repeats = mode_ == Mode::Periodic && isArmed();
    table.rows.push_back({"expires", joinWords({dueText(timer_.deadline(), clock_.now()),
                                                repeats ? periodText(initialCount_ * tick()) : ""})});
    return table;
}

void ApicTimer::setMode(Mode mode) {
    if ((mode == Mode::TscDeadline) != (std::exchange(mode_, mode) == Mode::TscDeadline)) {
        tscDeadline_ = initialCount_ = 0;
        countDownFrom(0);
    }
}

void ApicTimer::setInitialCount(u32 count) {
    if (mode_ != Mode::TscDeadline) {
        countDownFrom(initialCount_ = count);
    }
}

void ApicTimer::setDivide(u32 bits) {
    const u32 left = currentCount();
    divide_ = bits;
    if (left != 0) {
        countDownFrom(left);
    }
}

void ApicTimer::setTscDeadline(u64 timestamp) {
    if (mode_ == Mode::TscDeadline) {
        tscDeadline_ = timestamp;
        timer_.fireAt(timestamp == 0 ? emu::kNever : timeOf_(timestamp));
    }
}

void ApicTimer::expire() {
    const emu::Nanoseconds period = initialCount_ * tick();
    zeroAt_ =
        mode_ == Mode::Periodic ? zeroAt_ + ((clock_.now() - zeroAt_) / period + 1) * period : emu::kNever;
    timer_.fireAt(std::max(zeroAt_, clock_.now() + leastSpacing_));
    tscDeadline_ = 0;
    interrupt_();
}

}  // namespace glassbox::devices
