#pragma once

#include <array>
#include <atomic>

#include "ir/integers.h"

namespace glassbox::ir {

// What the thread that runs a guest is busy with.
enum class Activity : u8 {
    Outside,  // Of any engine: timers, input and output, and idling.
    Dispatching,
    Lifting,
    Compiling,  // Or waiting for the thread that does.
    Interpreting,
    GeneratedCode,
    TlbMiss,
    Helper,
    Fallback,  // An op that the JIT has no code for, or not for these operands.
    Device,
    Apart,  // Nothing: every CPU that runs does so apart, on a thread of its own.
};
inline constexpr unsigned kActivityCount = static_cast<unsigned>(Activity::Apart) + 1;

// Where an engine shows what it does. Another thread may sample the activity, so nobody reads a clock.
struct Meter {
    class Span {
    public:
        Span(Meter& meter, Activity inner)
            : meter_(meter), outer_(meter.activity.load(std::memory_order_relaxed)) {
            meter.activity.store(inner, std::memory_order_relaxed);
        }
        Span(const Span&) = delete;
        Span& operator=(const Span&) = delete;
        ~Span() { meter_.activity.store(outer_, std::memory_order_relaxed); }

    private:
        Meter& meter_;
        Activity outer_;
    };

    std::atomic<Activity> activity = Activity::Outside;
    std::array<u64, 256> fallbacks{};  // By Op.
};

}  // namespace glassbox::ir
