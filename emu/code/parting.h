#pragma once

#include "emu/code/trip.h"

namespace glassbox::emu {

// For a CPU that has the floor of a parallel machine: watches for the moment to give it up, either to run
// apart or to let another CPU have it.
class Parting {
public:
    enum class Wish : u8 { None, ToLookAgain, ToPart, ToGiveWay, ToEndTurn };

    Parting(Cpu& cpu, CodeFinder& finder, CodeStore& store, MappingCache& mappings, ExecutionStats& stats,
            Usher& usher)
        : cpu_(cpu),
          mappings_(mappings),
          usher_(usher),
          spinWatch_(cpu),
          trip_(cpu, finder, store, mappings, stats, spinWatch_) {}

    // The CPU has got the floor.
    void noteTenure();
    // The dispatcher asks before each block or region. If the answer is yes, takeWish() says why.
    bool wantsPause(bool hasCodeReady);
    i64 stepsUntilPause(i64 usual) const { return spinWatch_.stepsUntilLook(usual); }
    Wish takeWish() { return std::exchange(wish_, Wish::None); }

    Trip& trip() { return trip_; }
    void beginTrip(i64 stepsUntilSample) { trip_.begin(usher_, stepsUntilSample); }
    Trip::Report endTrip();

private:
    void creditStretch();

    Cpu& cpu_;
    MappingCache& mappings_;
    Usher& usher_;
    SpinWatch spinWatch_;
    Trip trip_;
    Wish wish_ = Wish::None;
    // Counts of the CPU's steps.
    u64 staysUntil_ = 0, keepsFloorUntil_ = 0;

    // Since the CPU last changed its TLB table.
    struct Stretch {
        Tlb::SpaceId table{};
        u64 start = 0;
        bool isInKernel = true;
    } stretch_;
};

}  // namespace glassbox::emu
