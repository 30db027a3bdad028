#include "emu/memory/tlb.h"
#include "ir/hash.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace glassbox::emu {

using ir::TlbTable;

namespace {

constexpr auto noPage = TlbTable::noPage;

void clearData(TlbTable& table, unsigned index) {
    if (table.data[index].readPage != noPage(index)) {  // Writing would commit untouched host memory.
        table.empty(index);
    }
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
      tables_(kSpaces * sizeof(TlbTable), ir::HostMemory::Pages::Huge),
      writers_(frameAt(ram.size()) * sizeof(Writers), ir::HostMemory::Pages::Huge) {
    for (unsigned index = 0; index < kSpaces; ++index) {
        spaces_[index].id.index = index;
    }
}

Tlb::SpaceId Tlb::select(const AddressSpaceKey& key) {
    u8& guess = guesses_[hashedIndex(mixedWith(key.root, key.traits), kGuessesLog2)];
    auto* space = spaces_[guess].key == key ? &spaces_[guess] : std::ranges::find(spaces_, key, &Space::key);
    if (space == spaces_.end()) {
        space = std::ranges::min_element(spaces_, {}, &Space::lastSelected);
        release(*space);
        space->key = key;
        table(space->id).emptyFreshMemory();
    }
    guess = space->id.index;
    space->lastSelected = ++selections_;
    return space->id;
}

void Tlb::noteFilled(SpaceId id, unsigned index, bool transient) {
    (transient ? spaces_[id.index].transient : spaces_[id.index].filled).add(index);
    spacesWithTransients_ |= transient ? 1U << id.index : 0;
}

void Tlb::clear(Space& space, IndexList& list) {
    ++dropCount_;
    TlbTable& entries = table(space.id);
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

void Tlb::addData(SpaceId id, u64 address, PageFrame frame, Rights rights, bool transient) {
    const u64 page = address & ~ir::kPageOffsetMask;
    const unsigned index = TlbTable::dataIndex(address);
    if (rights == Rights::Write) {
        addWriter(frame, 1 + id.index * TlbTable::kDataEntries + index);
    }
    table(id).data[index] = {reinterpret_cast<u64>(hostPage(frame)) - page, page,
                             rights == Rights::Write ? page : noPage(index),
                             rights == Rights::Read ? noPage(index) : page};
    noteFilled(id, index, transient);
}

void Tlb::addCode(SpaceId id, u64 address, const TlbTable::CodeEntry& entry, bool transient) {
    const unsigned index = TlbTable::codeIndex(address);
    table(id).code[index] = entry;
    noteFilled(id, TlbTable::kDataEntries + index, transient);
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
    TlbTable& entries = table(id);
    for (u64 page = 0; page < pages; ++page) {
        const u64 next = address + page * ir::kPageSize;
        clearData(entries, TlbTable::dataIndex(next));
        entries.code[TlbTable::codeIndex(next)] = {};
    }
}

void Tlb::dropTransient() {
    for (; spacesWithTransients_ != 0; spacesWithTransients_ &= spacesWithTransients_ - 1) {
        Space& space = spaces_[std::countr_zero(spacesWithTransients_)];
        clear(space, space.transient);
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

void Tlb::revoke(PageFrame frame, u32 writer) {
    if (writer == 0) {
        return;
    }
    const unsigned index = (writer - 1) % TlbTable::kDataEntries;
    TlbTable::DataEntry& entry = tables_.as<TlbTable>()[(writer - 1) / TlbTable::kDataEntries].data[index];
    if (entry.readPage + entry.hostOffset == reinterpret_cast<u64>(hostPage(frame))) {
        entry.writePage = noPage(index);
    }
}

void Tlb::revokeWrites(PageFrame frame) {
    for (u32& writer : writers_.as<Writers>()[frame]) {
        revoke(frame, std::exchange(writer, 0));
    }
}

}  // namespace glassbox::emu
