#pragma once

#include <functional>
#include <numeric>
#include <optional>

#include "cpu/arm/mode.h"
#include "cpu/arm/state.h"

// Self-hosted debug: software step, breakpoints and watchpoints.
namespace glassbox::arm {

// Whether any of it is switched on. It is false nearly always, and then nothing else here is called. A 32-bit
// Linux keeps MDE set, with every comparator off.
constexpr bool usesDebug(const State& state) {
    const auto anyOf = [](const auto& controls) {
        return std::accumulate(controls.begin(), controls.end(), u64{0}, std::bit_or{});
    };
    return (state.mdscr & mdscr::kSs) != 0 ||
           ((state.mdscr & mdscr::kMde) != 0 && bitSet(anyOf(state.dbgbcr) | anyOf(state.dbgwcr), 0));
}

// Whether debug exceptions can be taken from the current state.
bool debugEnabled(const State& state);
// The bits of the mode that belong to debug.
Mode debugMode(const State& state);

bool hitsBreakpoint(const State& state, u64 pc);

struct WatchedAccess {
    u64 address;
    unsigned bytes;
    bool isWrite;
    bool asEl0;
};
// The first byte of the access that a watchpoint covers.
std::optional<u64> watchedByte(const State& state, const WatchedAccess& access);

}  // namespace glassbox::arm
