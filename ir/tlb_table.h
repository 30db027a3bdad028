#pragma once

#include <array>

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
    u8* find(u64 address, unsigned bytes, bool write) const {
        const DataEntry& entry = data[dataIndex(address)];
        const u64 offset = address - (write ? entry.writePage : entry.readPage);
        return offset <= kPageSize - bytes ? reinterpret_cast<u8*>(address + entry.hostOffset) : nullptr;
    }

    std::array<DataEntry, kDataEntries> data;
    std::array<CodeEntry, kCodeEntries> code;
};

}  // namespace glassbox::ir
