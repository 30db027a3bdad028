#pragma once

#include <limits>

#include "devices/timers/tick_rate.h"
#include "emu/base/state_visitor.h"

namespace glassbox::devices {

// One counter of the 8254. It does not tick: its count and output are worked out from `now`, in input clocks.
class PitCounter {
public:
    static constexpr u64 kNever = std::numeric_limits<u64>::max();

    void program(u8 controlWord, u64 now);
    void latchCount(u64 now);
    void latchStatus(u64 now);
    void setGate(bool level, u64 now);
    void write(u8 byte, u64 now);
    u8 peek(u64 now) const;
    void finishRead();

    u64 period(u64 now) const { return runAt(now).count; }
    bool output(u64 now) const;
    // The first clock after `now` at which the output may change.
    u64 nextEdge(u64 now) const;

    // For a debugger: its mode, reload value, count, gate, output and period.
    std::vector<std::string> decoded(u64 now, const TickRate& rate) const;

    void visitState(emu::StateVisitor& v);

private:
    enum class Mode : u8 { TerminalCount, OneShot, Rate, SquareWave, SoftwareStrobe, HardwareStrobe };
    enum class Access : u8 { Low = 1, High, Both };
    struct Run {
        u64 start = kNever;  // When the count was, or will be, loaded.
        u64 count = 1;
    };

    Mode mode() const;
    Access access() const { return static_cast<Access>(bitField(control_, 4, 2)); }
    bool isBcd() const { return bitSet(control_, 0); }
    u32 modulus() const { return isBcd() ? 10'000 : 0x1'0000; }
    bool isPeriodic() const { return mode() == Mode::Rate || mode() == Mode::SquareWave; }
    bool needsTrigger() const { return mode() == Mode::OneShot || mode() == Mode::HardwareStrobe; }
    bool isPaused() const { return !gate_ && !needsTrigger(); }
    const Run& runAt(u64 now) const { return now >= next_.start ? next_ : current_; }
    u64 elapsed(u64 now) const;
    u16 count(u64 now) const;
    void load(u32 value, u64 now);

    Run current_, next_;  // A new count waits for the end of a period, or for a trigger.
    u64 gateFellAt_ = 0;
    u16 latch_ = 0;
    u8 control_ = 0x36, lowByte_ = 0, status_ = 0;
    bool gate_ = true, hasCount_ = false, isLatched_ = false, isStatusLatched_ = false;
    bool readsHighByte_ = false, writesHighByte_ = false;
};

}  // namespace glassbox::devices
