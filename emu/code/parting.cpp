#include "emu/code/parting.h"

namespace glassbox::emu {

namespace {

// Most entries into a kernel take less. So a CPU is seldom made to give way while it holds a lock.
constexpr u64 kLeastTenure = 1 << 14;
// TLB misses and cold code come in bursts, which are better sat out with the floor.
constexpr u64 kShortTrip = 1000, kStayAfterShortTrip = 2000;
constexpr i64 kLeastBudget = 4 * ir::Jit::kMaxStepsBetweenChecks;

}  // namespace

void Parting::noteTenure() { keepsFloorUntil_ = cpu_.steps() + kLeastTenure; }

void Parting::creditStretch() {
    const u64 steps = cpu_.steps() - stretch_.start;
    if (usher_.letsPart(cpu_) && mappings_.tlb().ownerOf(stretch_.table.index) == Tlb::kShared) {
        mappings_.policy().creditStretch(stretch_.table, steps, stretch_.isInKernel);
    }
    stretch_ = {mappings_.current(), cpu_.steps(), mappings_.isInKernel()};
}

bool Parting::wantsPause(bool hasCodeReady) {
    cpu_.settleSteps();
    const Tlb::SpaceId table = mappings_.current();
    if (table != stretch_.table || cpu_.steps() - stretch_.start >= ApartPolicy::kLongestStretch) {
        creditStretch();
    }
    if (mappings_.policy().hasChanged()) {
        wish_ = Wish::ToLookAgain;
    } else if (spinWatch_.look() && usher_.letsEndTurn(cpu_)) {
        wish_ = Wish::ToEndTurn;
        stretch_.start = cpu_.steps();
    } else if (hasCodeReady && mappings_.tlb().ownerOf(table.index) != Tlb::kShared &&
               cpu_.steps() >= staysUntil_ && cpu_.context().budget >= kLeastBudget &&
               usher_.letsPart(cpu_)) {
        wish_ = Wish::ToPart;
    } else if (cpu_.steps() >= keepsFloorUntil_ && usher_.isFloorWanted()) {
        wish_ = Wish::ToGiveWay;
    }
    return wish_ != Wish::None;
}

Trip::Report Parting::endTrip() {
    Trip::Report report = trip_.end();
    staysUntil_ = cpu_.steps() + (report.steps < kShortTrip ? kStayAfterShortTrip
                                  : report.hasGivenUp       ? 1
                                                            : 0);
    return report;
}

}  // namespace glassbox::emu
