#pragma once

#include "emu/memory/apart_policy.h"
#include "emu/memory/tlb.h"
#include "emu/processor/usher.h"

namespace glassbox::emu {

// Keeps CPUs that run at the same time off each other's memory.
//
// A CPU runs apart only on a TLB table of its own. All other tables have one owner between them, since only
// the CPU that has the floor uses any. The rule is that a frame which one owner's entries let it write is in
// no entry of another. An entry that breaks it is dropped before the new one is added, and if its table is
// lent, that recalls the CPU. So the inline checks are all that a CPU needs, and it sees no store but its
// own.
//
// Nothing is noted while no address space has tables of its own.
class FrameClaims {
public:
    FrameClaims(Tlb& tlb, Ram& ram, ApartPolicy& policy);

    void setUsher(Usher& usher) { usher_ = &usher; }
    bool isActive() const { return isActive_; }
    // Its notes take so much room that the TLB should be emptied.
    bool isFull() const { return nodes_.size() > mostNodes_; }
    // It has noted so many entries since any CPU ran apart that it had better stop.
    bool isInVain() const { return entriesSinceLoan_ > kMostEntriesInVain; }
    // For when the TLB has been emptied.
    void restart(bool isActive);

    // These come before and after an entry is added to the table.
    void claim(Tlb::SpaceId table, PageFrame frame, bool forWrite);
    void noteEntry(Tlb::Place place, PageFrame frame);
    bool isHeldByOthers(Tlb::SpaceId table, PageFrame frame);

    void lend(Tlb::SpaceId table);
    void takeBack(Tlb::SpaceId table);
    bool hasLoans() const { return loans_ != 0; }
    // For one access that goes by no entry: it recalls the CPUs that could notice. They keep their entries.
    void awaitHolders(PageFrame frame, bool forWrite) {
        if (hasLoans()) {
            recallHolders(frame, forWrite);
        }
    }

private:
    static constexpr u64 kMostEntriesInVain = 1 << 15;

    // The entries that may lead to a frame form two lists. Those that no longer do are weeded out in passing.
    struct Node {
        Tlb::Place place;
        u32 next;
    };
    struct Heads {
        u32 shared, own;
    };
    enum class Verdict : u8 { Keep, Remove };

    // Calls judge(place) for each entry that leads to the frame, and has another owner than this.
    void forEachOther(Tlb::Owner owner, PageFrame frame, auto judge);
    void recallHolders(PageFrame frame, bool forWrite);
    void recall(unsigned table);

    Tlb& tlb_;
    Ram& ram_;
    ApartPolicy& policy_;
    Usher* usher_ = nullptr;
    ir::HostMemory heads_;
    std::vector<Node> nodes_{1};  // No list holds the first.
    const std::size_t mostNodes_;
    u32 spareNodes_ = 0;
    unsigned loans_ = 0;
    u64 entriesSinceLoan_ = 0;
    bool isActive_ = false;
};

}  // namespace glassbox::emu
