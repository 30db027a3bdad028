#pragma once

#include "emu/base/clock.h"
#include "emu/base/table.h"

namespace glassbox::devices {

// The local APIC's timer (Intel SDM volume 3, "APIC Timer"). Its input clock ticks once a nanosecond.
class ApicTimer {
public:
    enum class Mode : u8 { OneShot, Periodic, TscDeadline, Reserved };
    using TimeOfTimestamp = std::function<emu::Nanoseconds(u64)>;

    // A periodic timer interrupts no more often than `leastSpacing` allows, though it counts as it should.
    ApicTimer(emu::Clock& clock, TimeOfTimestamp timeOf, std::function<void()> interrupt,
              emu::Nanoseconds leastSpacing);

    u32 initialCount() const { return initialCount_; }
    u32 currentCount() const;
    u32 divide() const { return divide_; }
    u64 tscDeadline() const { return tscDeadline_; }
    unsigned divisor() const { return tick().count(); }
    bool isArmed() const { return timer_.isSet(); }
    // For a debugger.
    emu::Table decoded() const;

    void setMode(Mode mode);
    void setInitialCount(u32 count);
    void setDivide(u32 bits);
    void setTscDeadline(u64 timestamp);

    void reset();
    void visitState(emu::StateVisitor& v);

private:
    emu::Nanoseconds tick() const;
    void countDownFrom(u32 count) {
        timer_.fireAt(zeroAt_ = count == 0 ? emu::kNever : clock_.now() + count * tick());
    }
    void expire();

    emu::Clock& clock_;
    TimeOfTimestamp timeOf_;
    std::function<void()> interrupt_;
    emu::Nanoseconds leastSpacing_;
    emu::Timer timer_;
    emu::Nanoseconds zeroAt_ = emu::kNever;
    u64 tscDeadline_ = 0;
    u32 initialCount_ = 0, divide_ = 0;
    Mode mode_ = Mode::OneShot;
};

}  // namespace glassbox::devices
