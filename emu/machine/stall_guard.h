#pragma once

#include <algorithm>
#include <chrono>

namespace glassbox::emu {

// Keeps a machine to one thread while the host has other uses for its cores.
//
// When the host takes the core from a thread that others are waiting for, they all stand still for a time
// slice of the host's. Such stalls may cost a small share of the time in parallel. Past that the CPUs take
// turns for a while, which doubles as long as each new try fails too.
class StallGuard {
public:
    using Time = std::chrono::steady_clock::time_point;
    using Span = std::chrono::steady_clock::duration;

    bool allows(Time now) const { return now >= restsUntil_; }
    void noteWait(Span wait) { balance_ -= wait > kLongestUsualWait ? wait : Span{0}; }
    void noteParallelRun(Time start, Time end) {
        balance_ = std::min<Span>(balance_ + (end - start) / kTimeForEachStall, kGreatestBalance);
        if (balance_ == kGreatestBalance) {
            rest_ = kShortestRest;
        } else if (balance_ < Span{0}) {
            restsUntil_ = end + rest_;
            rest_ = std::min<Span>(2 * rest_, kLongestRest);
            balance_ = Span{0};
        }
    }

private:
    static constexpr std::chrono::microseconds kLongestUsualWait{500};
    static constexpr std::chrono::milliseconds kGreatestBalance{20}, kShortestRest{10}, kLongestRest{640};
    static constexpr int kTimeForEachStall = 5;

    Span balance_ = kGreatestBalance, rest_ = kShortestRest;
    Time restsUntil_;
};

}  // namespace glassbox::emu
