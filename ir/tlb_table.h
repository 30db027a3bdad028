#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "ir/page.h"

namespace glassbox::ir {

// The translations of one address space at one privilege, as the engines probe them.
struct TlbTable {
    static constexpr unsigned kDataEntries = 1U << 15;
    static constexpr unsigned kCodeEntries = 1U << 13;  // Enough that no two pages of a kernel collide.

    struct alignas(32) DataEntry {
        u64 hostOffset;  // Host address minus guest address. Some hosts load the first field a cycle sooner.
        u64 readPage;
        u64 writePage;     // Implies read permission.
        u64 writablePage;  // Like writePage, but also set where writes must be watched.
    };
    struct alignas(32) CodeEntry {
        u64 tag;           // The virtual page ORed with Context::keyId.
        u64 linkKey;       // The virtual page plus the code page's id, which is below 2^22.
        u32* entryPoints;  // For each instruction, its Jit::Entry::gate, or 0.
        u64 hostOffset;
    };

    static constexpr unsigned dataIndex(u64 address) { return (address >> kPageShift) % kDataEntries; }
    static constexpr unsigned codeIndex(u64 address) { return (address >> kPageShift) % kCodeEntries; }

    // An empty entry holds a page that belongs to neither its index nor a neighbour, so no address near
    // matches it. That is 0 but for three entries, so fresh memory is very nearly an empty table.
    static constexpr u64 noPage(unsigned index) {
        return (index + 1) % kDataEntries <= 2 ? 4 * kPageSize : 0;
    }
    void empty(unsigned index) { data[index] = {0, noPage(index), noPage(index), noPage(index)}; }
    void emptyFreshMemory() {
        for (const unsigned index : {kDataEntries - 1, 0U, 1U}) {
            empty(index);
        }
    }

    // The host address for an access that lies within one cached page, or null.
    static u8* findIn(const DataEntry& entry, u64 address, unsigned bytes, bool write) {
        const u64 offset = address - (write ? entry.writePage : entry.readPage);
        return offset <= kPageSize - bytes ? reinterpret_cast<u8*>(address + entry.hostOffset) : nullptr;
    }
    u8* find(u64 address, unsigned bytes, bool write) const {
        return findIn(data[dataIndex(address)], address, bytes, write);
    }

    // The latest data entries that another page has displaced. They serve a loop over arrays whose distance
    // is a multiple of the table's reach.
    class Victims {
    public:
        void add(const DataEntry& entry) { entries_[count_++ % entries_.size()] = entry; }
        void clear() { count_ = 0; }
        std::span<const DataEntry> all() const {
            return {entries_.data(), std::min(count_, entries_.size())};
        }
        u8* find(u64 address, unsigned bytes, bool write) const {
            for (const DataEntry& entry : all()) {
                // Its writePage may be a noPage(), which only addresses with its own index cannot match.
                if (entry.readPage == (address & ~kPageOffsetMask)) {
                    if (u8* const found = findIn(entry, address, bytes, write)) {
                        return found;
                    }
                }
            }
            return nullptr;
        }

    private:
        std::array<DataEntry, 8> entries_;
        std::size_t count_;
    };

    std::array<DataEntry, kDataEntries> data;
    std::array<CodeEntry, kCodeEntries> code;
    Victims victims;
};

}  // namespace glassbox::ir
