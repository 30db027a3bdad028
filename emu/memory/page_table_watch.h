#pragma once

#include "emu/memory/common_halves.h"
#include "emu/memory/frame_watch.h"
#include "emu/memory/page_bitmap.h"
#include "emu/memory/tlb.h"

namespace glassbox::emu {

// Keeps the TLB invisible: remembers which descriptors its entries came from, and drops those entries
// when one is written.
class PageTableWatch final : public FrameWatch {
public:
    PageTableWatch(Tlb& tlb, u64 ramBytes) : tlb_(tlb), tables_(ramBytes) {}

    // Comes before the walk's result goes into the TLB.
    CacheEffect noteWalk(Tlb::SpaceId space, u64 address, std::span<const PageWalk::Descriptor> descriptors,
                         bool transient);
    // The name of the frame's upper half, or else 0. It is kept until that half is written, which then calls
    // the listener.
    u64 nameOfHalf(PageFrame root, auto makeName) {
        Table& table = watch(root);
        table.halfName = table.halfName != 0 ? table.halfName : makeName();
        return table.halfName;
    }
    void onHalfWritten(std::function<void(PageFrame)> listener) { halfWritten_ = std::move(listener); }
    // For when the TLB has been emptied.
    void clear() { tables_.clear(); }

    bool watches(PageFrame frame) const override { return tables_.find(frame) != nullptr; }
    bool isDisturbedBy(PageFrame frame, unsigned begin, unsigned end) const override;
    void noteWrite(PageFrame frame, unsigned begin, unsigned end) override;

private:
    // A frame that takes this many writes without a walk is no longer treated as a page table.
    static constexpr unsigned kWritesUntilForgotten = 256;

    // One place of the frame in one address space's tree.
    struct Use {
        Tlb::SpaceId space;
        u32 firstAddress;  // Governed by the frame's first descriptor; only the bits that index the TLB.
        u8 descriptorBytes;
        u8 spanLog2;
        bool isTransient;
        bool operator==(const Use&) const = default;
    };
    struct Table {
        PageBitmap live;
        std::vector<Use> uses;
        unsigned writesSinceWalk = 0;
        u64 halfName = 0;
    };

    Table& watch(PageFrame frame);
    CacheEffect addUse(Table& table, const Use& use);
    void dropEntries(const Table& table, const Use& use, unsigned begin, unsigned end);

    Tlb& tlb_;
    FrameMap<Table> tables_;
    std::function<void(PageFrame)> halfWritten_;
};

}  // namespace glassbox::emu
