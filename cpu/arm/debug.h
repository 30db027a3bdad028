#pragma once

#include <optional>

#include "cpu/arm/mode.h"
#include "cpu/arm/state.h"

// Self-hosted debug: software step, breakpoints and watchpoints.
namespace glassbox::arm {

// Whether any of it is switched on. It is false nearly always, and then nothing else here is called.
constexpr bool usesDebug(const State& state) { return (state.mdscr & (mdscr::kSs | mdscr::kMde)) != 0; }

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
