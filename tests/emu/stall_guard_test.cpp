#include "emu/machine/stall_guard.h"

#include <catch2/catch.hpp>

namespace glassbox::emu {
namespace {

using namespace std::chrono_literals;

// The share of a minute that is spent in parallel, if each 4 ms of that bring this wait.
double shareInParallel(StallGuard::Span wait) {
    StallGuard guard;
    StallGuard::Span inParallel{0};
    for (StallGuard::Time now; now < StallGuard::Time{1min}; now += 4ms) {
        if (guard.allows(now)) {
            guard.noteWait(wait);
            guard.noteParallelRun(now, now + 4ms);
            inParallel += 4ms;
        }
    }
    return inParallel / 60.0s;
}

TEST_CASE("CPUs run in parallel only while the host lets their threads run") {
    CHECK(shareInParallel(50us) == 1);
    CHECK(shareInParallel(3ms) < 0.02);
    CHECK(shareInParallel(3ms) > 0);
}

}  // namespace
}  // namespace glassbox::emu
