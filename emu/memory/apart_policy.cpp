#include "emu/memory/apart_policy.h"

#include <algorithm>

namespace glassbox::emu {

namespace {

// New tables start empty, and filling them takes about as long as this.
constexpr i64 kPriceOfTables = 1 << 23;
constexpr i64 kGreatestBalance = 1 << 25;
constexpr unsigned kMostDoublings = 7;
// The steps that the host could have taken in the time that each of these costs.
constexpr i64 kCostOfTrip = 6000, kCostOfFrame = 300, kCostOfRecall = 8000;
constexpr i64 kStepsToLookOut = 1 << 20;

}  // namespace

void ApartPolicy::creditStretch(Tlb::SpaceId shared, u64 steps, bool isKernel) {
    // A kernel's long stretches are mostly copies, after which it goes back to the data that it shares.
    if (isKernel && steps < kLongestStretch) {
        return;
    }
    Account& account = accounts_[shared.index];
    if (!tlb_.exists(shared) || isApart(shared)) {
        return;
    }
    if (account.space != shared) {
        account = {shared};
    }
    const i64 least = std::min<i64>(account.balance, 0);
    account.balance =
        std::clamp(account.balance + static_cast<i64>(steps) - kCostOfTrip, least, kPriceOfTables);
    account.isApart = account.balance == kPriceOfTables;
    hasChanged_ |= account.isApart;
}

void ApartPolicy::book(unsigned table, i64 amount) {
    if (tlb_.ownerOf(table) == Tlb::kShared || !isApart(sharedOf_[table])) {
        return;
    }
    Account& account = accounts_[sharedOf_[table].index];
    account.balance = std::min(account.balance + amount, kGreatestBalance);
    if (account.balance == kGreatestBalance) {
        account.failures = 0;
    } else if (account.balance < 0) {
        account.isApart = false;
        account.balance = -(kPriceOfTables << std::min(account.failures++, kMostDoublings));
        hasChanged_ = true;
        ++stats_.returnsToTurns;
    }
}

void ApartPolicy::creditTrip(unsigned table, u64 steps) {
    stepsToLookOut_[table] = std::max<i64>(stepsToLookOut_[table] - static_cast<i64>(steps), 0);
    book(table, static_cast<i64>(steps) - kCostOfTrip);
}

void ApartPolicy::chargeForFrame(unsigned table) {
    ++stats_.handOvers;
    book(table, -kCostOfFrame);
}

void ApartPolicy::chargeForRecall(unsigned table) {
    ++stats_.recallsForMemory;
    stepsToLookOut_[table] = kStepsToLookOut;
    book(table, -kCostOfRecall);
}

}  // namespace glassbox::emu
