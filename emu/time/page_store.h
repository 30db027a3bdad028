#pragma once

#include <deque>

#include "emu/bus/ram.h"

namespace glassbox::emu {

// Copies of pages of RAM. A page of zeros takes no room.
class PageStore {
public:
    struct Page {
        PageFrame frame;
        u32 slot;
    };
    // Each frame at most once. All but those that are still being gathered are in order.
    using Set = std::vector<Page>;

    explicit PageStore(Ram& ram) : ram_(ram) {}

    Page copy(PageFrame frame);
    // Puts the pages into RAM, and what RAM held into the set.
    void swap(Set& pages);
    // The rest of these use up the sets that they are given.
    void putBack(Set& pages);
    void release(Set& pages);
    Set merge(Set& preferred, Set& others);

    static bool has(const Set& pages, PageFrame frame);
    u64 bytes() const { return (slotCount_ - vacant_.size()) * ir::kPageSize; }

private:
    static constexpr u32 kZeros = 0;
    static constexpr u32 kSlotsPerChunk = 4096;

    u8* contents(u32 slot) const;
    std::span<const u8> inRam(PageFrame frame) const;
    void put(Page page);
    void release(Page page);

    Ram& ram_;
    std::deque<ir::HostMemory> chunks_;
    std::vector<u32> vacant_;
    u32 slotCount_ = 0;
};

}  // namespace glassbox::emu
