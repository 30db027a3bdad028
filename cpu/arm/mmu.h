#pragma once

#include <optional>

#include "cpu/arm/state.h"
#include "emu/page_walk.h"

namespace glassbox::arm {

// The outcome of translating one address.
struct Translation {
    std::optional<u32> fault;  // A fault status code. After a permission fault, the rest is still valid.
    u64 physical = 0;
    bool readable = false;
    bool writable = false;
    std::optional<u8> attributes;  // As in MAIR.
    u8 shareability = 0;

    bool isDevice() const { return attributes && *attributes >> 4 == 0; }
};

struct TranslationRequest {
    u64 address;
    emu::Intent intent;
    bool asEl0;
};

// One tree of 64-bit descriptors, and how to read it.
struct TableTree {
    u64 root;
    unsigned inputBits;
    unsigned outputBits;
    unsigned granuleLog2;
    u64 mair;
    bool writeImpliesNeverExecute;
};

// The long-descriptor walk. Address bits from `inputBits` up are the caller's to check.
Translation walkTables(const TableTree& tree, const TranslationRequest& request, emu::PageWalk& tables);

// Stage 1 of the AArch64 EL1&0 regime, whether the MMU is on or off.
Translation translateAddress(const State& state, unsigned physicalAddressBits,
                             const TranslationRequest& request, emu::PageWalk& tables);

constexpr bool isUpperHalf(u64 address) { return bitSet(address, 55); }
// The address with copies of bit 55 in its top byte, if TCR says that the byte is ignored.
constexpr u64 withoutTag(u64 tcr, u64 address) {
    return bitSet(tcr, isUpperHalf(address) ? 38 : 37) ? signExtend(address, 56) : address;
}
// A TTBR less its ASID.
constexpr u64 tableBase(u64 ttbr) { return ttbr & lowMask(48); }

}  // namespace glassbox::arm
