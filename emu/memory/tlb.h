#pragma once

#include <array>
#include <vector>

#include "emu/memory/frame_map.h"
#include "emu/processor/page_walk.h"
#include "ir/tlb_table.h"

namespace glassbox::emu {

// The inline translation tables of the address spaces used most recently. A table outlives context switches
// and ignores the guest's flushes: PageTableWatch drops an entry when what it came from changes.
class Tlb {
public:
    // Names a table until it is given to another address space.
    struct SpaceId {
        u32 index : 8;
        u32 generation : 24;
        bool operator==(const SpaceId&) const = default;
    };
    enum class Rights : u8 { Read, WatchedWrite, Write };

    explicit Tlb(Ram& ram);

    // Finds the key's table, or empties the least recently selected one for it.
    SpaceId select(const AddressSpaceKey& key);
    ir::TlbTable& table(SpaceId id) const { return tables_.as<ir::TlbTable>()[id.index]; }
    bool exists(SpaceId id) const { return spaces_[id.index].id == id; }

    void addData(SpaceId id, u64 address, PageFrame frame, Rights rights, bool transient);
    void addCode(SpaceId id, u64 address, const ir::TlbTable::CodeEntry& entry, bool transient);

    // Drops at least the entries for 2^spanLog2 bytes from `address`.
    void dropRange(SpaceId id, u64 address, unsigned spanLog2);
    void dropTransient();
    void dropAll();
    // For a translation that is kept elsewhere: it holds while this stays the same.
    u64 dropCount() const { return dropCount_; }
    // Sends every later store to the frame down the slow path, until it is added again with Rights::Write.
    void revokeWrites(PageFrame frame);

private:
    static constexpr unsigned kSpaces = 32;
    static constexpr unsigned kGuessesLog2 = 8;

    // The indexes that may need clearing: data entries, then code entries. It gives up when it grows long.
    class IndexList {
    public:
        void add(unsigned index);
        template <typename Visit>
        void drain(Visit visit);

    private:
        static constexpr unsigned kAllIndexes = ir::TlbTable::kDataEntries + ir::TlbTable::kCodeEntries;
        std::vector<u16> indexes_;
    };
    struct Space {
        SpaceId id{};
        std::optional<AddressSpaceKey> key;
        u64 lastSelected = 0;
        IndexList filled;
        IndexList transient;
    };
    // The entries that may let stores through to a frame, newest first. Each is 1 + its place among all data
    // entries. A fifth pushes out the oldest.
    using Writers = std::array<u32, 4>;

    void noteFilled(SpaceId id, unsigned index, bool transient);
    void clear(Space& space, IndexList& list);
    void release(Space& space);
    void addWriter(PageFrame frame, u32 writer);
    void revoke(PageFrame frame, u32 writer);
    u8* hostPage(PageFrame frame) const { return ram_.unwatched() + (u64{frame} << ir::kPageShift); }

    Ram& ram_;
    ir::HostMemory tables_;
    ir::HostMemory writers_;
    std::array<Space, kSpaces> spaces_;
    std::array<u8, 1 << kGuessesLog2> guesses_{};  // Where keys with each hash were last found.
    u64 selections_ = 0;
    u64 dropCount_ = 0;
    u32 spacesWithTransients_ = 0;  // A bit for each index.
};

}  // namespace glassbox::emu
