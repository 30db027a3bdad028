#pragma once

#include <array>

#include "ir/access.h"

namespace glassbox::ir {

inline constexpr unsigned kPageShift = 12;
inline constexpr u64 kPageSize = u64{1} << kPageShift;
inline constexpr u64 kPageOffsetMask = kPageSize - 1;

// The translations of one address space at one privilege, as the engines probe them.
struct TlbTable {
    static constexpr unsigned kDataEntries = 1U << 14;
    static constexpr unsigned kCodeEntries = 1U << 13;  // Enough that no two pages of a kernel collide.

    // An empty entry holds a page that belongs to another index, so no address matches it.
    struct alignas(32) DataEntry {
        u64 readPage;
        u64 writePage;     // Implies read permission.
        u64 writablePage;  // Like writePage, but also set where writes must be watched.
        u64 hostOffset;    // Host address minus guest address.
    };
    struct alignas(32) CodeEntry {
        u64 tag;           // The virtual page ORed with the mode's id.
        u64 linkKey;       // The virtual page XORed with the code page's id, which is below 2^22.
        u32* entryPoints;  // For each instruction, an offset into the JIT's code, or 0.
        u64 hostOffset;
    };

    static constexpr unsigned dataIndex(u64 address) { return (address >> kPageShift) % kDataEntries; }
    static constexpr unsigned codeIndex(u64 address) { return (address >> kPageShift) % kCodeEntries; }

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
