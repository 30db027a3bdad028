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

    // The index of the one CPU that uses a table, or else kShared. See FrameClaims.
    using Owner = u8;
    static constexpr Owner kShared = UINT8_MAX;
    static constexpr unsigned kMostSpaces = 255;
    // An entry of one of the tables. Code entries are counted after data entries.
    struct Place {
        u32 table : 8;
        u32 index : 24;
    };

    explicit Tlb(Ram& ram);

    // Each CPU after the first brings more tables.
    void makeRoomFor(unsigned cpus);
    unsigned spaceCount() const { return spaces_.size(); }
    // Finds the key's table, or empties the least recently selected one for it.
    SpaceId select(const AddressSpaceKey& key, Owner owner = kShared);
    ir::TlbTable& table(SpaceId id) const { return tables_.as<ir::TlbTable>()[id.index]; }
    bool exists(SpaceId id) const { return spaces_[id.index].id == id; }

    ir::TlbTable& emptyTable() const { return table({kMostSpaces, 0}); }

    Place addData(SpaceId id, u64 address, PageFrame frame, Rights rights, bool transient);
    Place addCode(SpaceId id, u64 address, const ir::TlbTable::CodeEntry& entry, bool transient);

    // Drops at least the entries for 2^spanLog2 bytes from `address`.
    void dropRange(SpaceId id, u64 address, unsigned spanLog2);
    // Those of other CPUs' own tables stay.
    void dropTransient(Owner cpu);
    void dropTransientOf(SpaceId id) { clear(spaces_[id.index], spaces_[id.index].transient); }
    void dropAll();
    // For a translation that is kept elsewhere: it holds while this stays the same.
    u64 dropCount() const { return dropCount_; }
    // Sends every later store to the frame down the slow path, until it is added again with Rights::Write.
    void revokeWrites(PageFrame frame);

    // For FrameClaims.
    Owner ownerOf(unsigned table) const { return spaces_[table].owner; }
    bool leadsTo(Place place, PageFrame frame) const;
    void drop(Place place);
    // Calls visit(table) for each entry that lets stores through to the frame.
    void forEachWriter(PageFrame frame, auto visit) const {
        for (const u32 writer : writers_.as<Writers>()[frame]) {
            if (letsStoresThrough(frame, writer)) {
                visit((writer - 1) / ir::TlbTable::kDataEntries);
            }
        }
    }
    // Another thread reads a table that is lent. So its owner is recalled before any change to it, and that
    // must end the loan.
    void setLent(SpaceId id, bool isLent) { spaces_[id.index].isLent = isLent; }
    bool isLent(unsigned table) const { return spaces_[table].isLent; }
    void onRecall(std::function<void(unsigned table)> recall) { recall_ = std::move(recall); }

private:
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
        Owner owner = kShared;
        bool isLent = false;
        bool hasTransients = false;
        u64 lastSelected = 0;
        IndexList filled;
        IndexList transient;
    };
    // The entries that may let stores through to a frame, newest first. Each is 1 + its place among all data
    // entries. A fifth pushes out the oldest.
    using Writers = std::array<u32, 4>;

    Place noteFilled(SpaceId id, unsigned index, bool transient);
    // For taking something away. The victims all go, which saves looking among them.
    ir::TlbTable& tableToChange(unsigned index) {
        if (spaces_[index].isLent) {
            recall_(index);
        }
        ir::TlbTable& entries = tables_.as<ir::TlbTable>()[index];
        if (!entries.victims.all().empty()) {  // Writing would commit untouched host memory.
            entries.victims.clear();
        }
        return entries;
    }
    bool letsStoresThrough(PageFrame frame, u32 writer) const;
    void clear(Space& space, IndexList& list);
    void release(Space& space);
    void addWriter(PageFrame frame, u32 writer);
    void revoke(PageFrame frame, u32 writer);
    u8* hostPage(PageFrame frame) const { return ram_.unwatched() + (u64{frame} << ir::kPageShift); }

    Ram& ram_;
    ir::HostMemory tables_;
    ir::HostMemory writers_;
    std::vector<Space> spaces_;
    std::array<u8, 1 << kGuessesLog2> guesses_{};  // Where keys with each hash were last found.
    u64 selections_ = 0;
    u64 dropCount_ = 0;
    std::vector<u8> spacesWithTransients_;
    std::function<void(unsigned)> recall_;
};

}  // namespace glassbox::emu
