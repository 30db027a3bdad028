#pragma once

#include <array>
#include <string_view>

#include "ir/integers.h"

// How code earns the effort that is spent on it.
//
// Most guest code runs only a few times, and compiling it would cost more than it saves. So all code starts
// in the interpreter, which also counts the way that each branch goes. A block that has run
// EngineOptions::compileAfter times becomes the entry of a region in the first tier below.
//
// Generated code counts nothing, as that would slow it. Instead it pauses after a fixed number of steps, and
// the region in which it pauses gets a sample. A region with enough samples is formed again in the next tier,
// which may take in more code. The counts of its branches are old by then, so after each of the last samples
// the interpreter runs for a moment to renew them.
//
// No choice that is made here can be seen by the guest, so any of these numbers may change freely. The
// Promoter applies them.
namespace glassbox::emu {

enum class Tier : u8 { Warm, Merged, Hot };

struct RegionSize {
    std::size_t blocks = 0;
    unsigned instructions = 0;
    unsigned ops = 0;  // A limit stays well below Region::kMaxInsts, since passes add some.
};

struct TierRules {
    std::string_view name;
    RegionSize limit;
    // It takes in the compiled regions that it would have exited to, and takes over their entries.
    bool mergesRegions = false;
    // It follows likely jumps into other pages, and takes in small functions.
    bool reachesOut = false;
    bool favoursLatency = false;  // See Jit::Origin.
    u8 samplesUntilNext = 0;
    u8 samplesWithProfile = 0;  // So many of the last of those renew the counts of branches.
};

inline constexpr std::array kTiers{
    TierRules{.name = "warm", .limit = {48, 384, 8000}, .samplesUntilNext = 3},
    TierRules{.name = "merged",
              .limit = {48, 384, 8000},
              .mergesRegions = true,
              .favoursLatency = true,
              .samplesUntilNext = 24,
              .samplesWithProfile = 12},
    TierRules{.name = "hot",
              .limit = {128, 900, 14000},
              .mergesRegions = true,
              .reachesOut = true,
              .favoursLatency = true},
};

constexpr const TierRules& rulesOf(Tier tier) { return kTiers[static_cast<unsigned>(tier)]; }
constexpr bool isLastTier(Tier tier) { return static_cast<unsigned>(tier) + 1 == kTiers.size(); }
constexpr Tier tierAfter(Tier tier) { return static_cast<Tier>(static_cast<unsigned>(tier) + 1); }

inline constexpr i64 kStepsPerSample = 1 << 16;
inline constexpr i64 kStepsOfAProfile = 256;
// While the compiler's thread has time to spare, a block needs only this fraction of its runs.
inline constexpr u64 kEagerness = 6;

}  // namespace glassbox::emu
