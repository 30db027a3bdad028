#pragma once

#include <array>

#include "cpu/arm/state.h"
#include "emu/base/state_visitor.h"
#include "ir/page.h"

namespace glassbox::arm {

// The instructions that follow a write to a register that governs translation, as fetched before it.
// Arm ARM, "Synchronization requirements for AArch64 System registers": such a write need not take effect
// until a context synchronisation event, and real cores have long fetched what comes next.
//
// It counts only while State::usesPrefetch is set, which happens only where the write would change a fetch.
struct Prefetch {
    static constexpr u64 kInstructions = 64;  // With the write itself.
    static constexpr u64 kBytes = 4 * kInstructions;
    static constexpr u64 kNoFrame = ~u64{0};

    // Physical pages, for the page of the write and for the next if it is in reach.
    using Frames = std::array<u64, 2>;

    static constexpr bool reachesNextPage(u64 address) {
        return (address & ir::kPageOffsetMask) + kBytes > ir::kPageSize;
    }

    // Whether a CPU at `pc` after so many steps has come straight from the write, and is still in reach.
    bool leadsTo(const State& state, u64 pc, u64 steps) const {
        const u64 taken = steps - stepsBefore;
        const u64 distance = state.wrapped(pc - start);
        return taken < kInstructions && distance <= 4 * taken && distance >= (state.thumb ? 2 : 4) * taken;
    }

    u64 frameOf(const State& state, u64 address) const {
        const u64 index = state.wrapped(address - (start & ~ir::kPageOffsetMask)) >> ir::kPageShift;
        return index < frames.size() ? frames[index] : kNoFrame;
    }

    void visitState(emu::StateVisitor& v) {
        v("start", start)("steps_before", stepsBefore)("frames", frames);
    }

    u64 start = 0;  // The address of the write.
    u64 stepsBefore = 0;
    Frames frames{};
};

}  // namespace glassbox::arm
