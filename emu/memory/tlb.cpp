#include "emu/memory/tlb.h"

#include <algorithm>
#include <utility>

#include "ir/hash.h"

namespace glassbox::emu {

using ir::TlbTable;

namespace {

constexpr auto noPage = TlbTable::noPage;

void clearData(TlbTable& table, unsigned index) {
    if (table.data[index].readPage != noPage(index)) {  // Writing would commit untouched host memory.
        table.empty(index);
    }
}

// An entry that was put at this index may be among the victims by now.
bool anyEntry(const TlbTable& table, unsigned index, auto holds) {
    return holds(table.data[index]) || std::ranges::any_of(table.victims.all(), holds);
}

}  // namespace

void Tlb::IndexList::add(unsigned index) {
    if (indexes_.size() < kAllIndexes / 4) {
        indexes_.push_back(index);
    }
}

template <typename Visit>
void Tlb::IndexList::drain(Visit visit) {
    if (indexes_.size() < kAllIndexes / 4) {
        std::ranges::for_each(indexes_, visit);
    } else {
        for (unsigned index = 0; index < kAllIndexes; ++index) {
            visit(index);
        }
    }
    indexes_.clear();
}

Tlb::Tlb(Ram& ram)
    : ram_(ram),
      tables_((kMostSpaces + 1) * sizeof(TlbTable), ir::HostMemory::Pages::Huge),
      writers_(frameAt(ram.size()) * sizeof(Writers), ir::HostMemory::Pages::Huge) {
    makeRoomFor(1);
}

void Tlb::makeRoomFor(unsigned cpus) {
    constexpr unsigned kSpacesForOne = 32, kSpacesForEachOther = 8;
    while (spaces_.size() < std::min(kSpacesForOne + (cpus - 1) * kSpacesForEachOther, kMostSpaces)) {
        spaces_.push_back({.id = {static_cast<u8>(spaces_.size()), 0}});
    }
    if (cpus > 1) {
        emptyTable().emptyFreshMemory();
    }
}

Tlb::SpaceId Tlb::select(const AddressSpaceKey& key, Owner owner) {
    const auto isIt = [&](const Space& each) { return each.owner == owner && each.key == key; };
    u8& guess = guesses_[hashedIndex(mixedWith(key.root, key.traits + owner), kGuessesLog2)];
    auto space = isIt(spaces_[guess]) ? spaces_.begin() + guess : std::ranges::find_if(spaces_, isIt);
    if (space == spaces_.end()) {
        space = std::ranges::min_element(spaces_, {}, &Space::lastSelected);
        release(*space);
        space->key = key;
        space->owner = owner;
        table(space->id).emptyFreshMemory();
    }
    guess = space->id.index;
    space->lastSelected = ++selections_;
    return space->id;
}

Tlb::Place Tlb::noteFilled(SpaceId id, unsigned index, bool transient) {
    Space& space = spaces_[id.index];
    (transient ? space.transient : space.filled).add(index);
    if (transient && !std::exchange(space.hasTransients, true)) {
        spacesWithTransients_.push_back(id.index);
    }
    return {id.index, index};
}

void Tlb::clear(Space& space, IndexList& list) {
    ++dropCount_;
    TlbTable& entries = tableToChange(space.id.index);
    list.drain([&](unsigned index) {
        if (index < TlbTable::kDataEntries) {
            clearData(entries, index);
        } else {
            entries.code[index - TlbTable::kDataEntries] = {};
        }
    });
}

void Tlb::release(Space& space) {
    clear(space, space.filled);
    clear(space, space.transient);
    space.key.reset();
    space.lastSelected = 0;
    ++space.id.generation;
}

Tlb::Place Tlb::addData(SpaceId id, u64 address, PageFrame frame, Rights rights, bool transient) {
    const u64 page = address & ~ir::kPageOffsetMask;
    const unsigned index = TlbTable::dataIndex(address);
    if (rights == Rights::Write) {
        addWriter(frame, 1 + id.index * TlbTable::kDataEntries + index);
    }
    if (const TlbTable::DataEntry& old = table(id).data[index];
        old.readPage != noPage(index) && old.readPage != page) {
        table(id).victims.add(old);
    }
    table(id).data[index] = {reinterpret_cast<u64>(hostPage(frame)) - page, page,
                             rights == Rights::Write ? page : noPage(index),
                             rights == Rights::Read ? noPage(index) : page};
    return noteFilled(id, index, transient);
}

Tlb::Place Tlb::addCode(SpaceId id, u64 address, const TlbTable::CodeEntry& entry, bool transient) {
    const unsigned index = TlbTable::codeIndex(address);
    table(id).code[index] = entry;
    return noteFilled(id, TlbTable::kDataEntries + index, transient);
}

// Going by index alone also catches addresses that differ in ignored top bits.
void Tlb::dropRange(SpaceId id, u64 address, unsigned spanLog2) {
    const u64 pages = u64{1} << (spanLog2 - ir::kPageShift);
    if (pages >= TlbTable::kDataEntries) {
        clear(spaces_[id.index], spaces_[id.index].filled);
        clear(spaces_[id.index], spaces_[id.index].transient);
        return;
    }
    ++dropCount_;
    TlbTable& entries = tableToChange(id.index);
    for (u64 page = 0; page < pages; ++page) {
        const u64 next = address + page * ir::kPageSize;
        clearData(entries, TlbTable::dataIndex(next));
        entries.code[TlbTable::codeIndex(next)] = {};
    }
}

void Tlb::dropTransient(Owner cpu) {
    std::erase_if(spacesWithTransients_, [&](u8 index) {
        Space& space = spaces_[index];
        space.hasTransients = space.owner != kShared && space.owner != cpu;
        if (!space.hasTransients) {
            clear(space, space.transient);
        }
        return !space.hasTransients;
    });
}

bool Tlb::leadsTo(Place place, PageFrame frame) const {
    const TlbTable& entries = tables_.as<TlbTable>()[place.table];
    const auto host = reinterpret_cast<u64>(hostPage(frame));
    if (place.index < TlbTable::kDataEntries) {
        return anyEntry(entries, place.index,
                        [&](const auto& entry) { return entry.readPage + entry.hostOffset == host; });
    }
    const TlbTable::CodeEntry& entry = entries.code[place.index - TlbTable::kDataEntries];
    return (entry.tag & ~ir::kPageOffsetMask) + entry.hostOffset == host;
}

void Tlb::drop(Place place) {
    TlbTable& entries = tableToChange(place.table);
    if (place.index < TlbTable::kDataEntries) {
        entries.empty(place.index);
    } else {
        entries.code[place.index - TlbTable::kDataEntries] = {};
    }
}

void Tlb::dropAll() {
    for (Space& space : spaces_) {
        release(space);
    }
}

void Tlb::addWriter(PageFrame frame, u32 writer) {
    Writers& writers = writers_.as<Writers>()[frame];
    if (std::ranges::find(writers, writer) == writers.end()) {
        revoke(frame, writers.back());
        writers = {writer, writers[0], writers[1], writers[2]};
    }
}

bool Tlb::letsStoresThrough(PageFrame frame, u32 writer) const {
    const auto host = reinterpret_cast<u64>(hostPage(frame));
    return writer != 0 && anyEntry(tables_.as<TlbTable>()[(writer - 1) / TlbTable::kDataEntries],
                                   (writer - 1) % TlbTable::kDataEntries, [&](const auto& entry) {
                                       return entry.writePage + entry.hostOffset == host;
                                   });
}

void Tlb::revoke(PageFrame frame, u32 writer) {
    if (letsStoresThrough(frame, writer)) {
        const unsigned index = (writer - 1) % TlbTable::kDataEntries;
        tableToChange((writer - 1) / TlbTable::kDataEntries).data[index].writePage = noPage(index);
    }
}

void Tlb::revokeWrites(PageFrame frame) {
    for (u32& writer : writers_.as<Writers>()[frame]) {
        revoke(frame, std::exchange(writer, 0));
    }
}

}  // namespace glassbox::emu
