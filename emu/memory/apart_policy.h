#pragma once

#include <utility>

#include "emu/base/execution_stats.h"
#include "emu/memory/tlb.h"

namespace glassbox::emu {

// Decides which address spaces get a TLB table for each CPU, so that their code can run apart.
//
// That pays for code which runs long and keeps to its own frames. It costs wherever frames go back and forth,
// as a kernel's data does. So each address space has an account, in steps. One that shares a table earns by
// running for long stretches while another CPU is awake, loses by short ones, and gets tables of its own once
// it has enough. Those earn by the steps that they take apart, and pay for each frame that they lose and each
// recall. An account that runs out goes back to the shared table, with a debt that doubles each time.
//
// No choice that is made here can be seen by the guest. Tables are named by their index.
class ApartPolicy {
public:
    ApartPolicy(const Tlb& tlb, ExecutionStats& stats) : tlb_(tlb), stats_(stats) {}

    bool isApart(Tlb::SpaceId shared) const {
        const Account& account = accounts_[shared.index];
        return account.isApart && account.space == shared;
    }
    // Whether an answer of isApart() has changed since the last takeChange().
    bool hasChanged() const { return hasChanged_; }
    bool takeChange() { return std::exchange(hasChanged_, false); }
    // A CPU's own table is for the address space of that shared one.
    void pair(Tlb::SpaceId own, Tlb::SpaceId shared) { sharedOf_[own.index] = shared; }

    // A stretch is a run of steps on one table. One that has got this long should be cut there.
    static constexpr u64 kLongestStretch = 1 << 22;
    void creditStretch(Tlb::SpaceId shared, u64 steps, bool isKernel);
    void creditTrip(unsigned table, u64 steps);
    void chargeForFrame(unsigned table);
    void chargeForRecall(unsigned table);
    // Every address space must earn its tables anew.
    void forgetAccounts() { accounts_ = {}; }
    // Whether it has been recalled lately, and so should look out for that often.
    bool isOftenRecalled(unsigned table) const { return stepsToLookOut_[table] > 0; }

private:
    struct Account {
        Tlb::SpaceId space{};
        bool isApart = false;
        i64 balance = 0;
        unsigned failures = 0;
    };

    void book(unsigned table, i64 amount);

    const Tlb& tlb_;
    ExecutionStats& stats_;
    std::array<Account, Tlb::kMostSpaces> accounts_{};
    std::array<Tlb::SpaceId, Tlb::kMostSpaces> sharedOf_{};
    std::array<i64, Tlb::kMostSpaces> stepsToLookOut_{};
    bool hasChanged_ = false;
};

}  // namespace glassbox::emu
