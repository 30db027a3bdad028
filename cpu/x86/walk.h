#pragma once

#include "cpu/x86/model.h"
#include "cpu/x86/state.h"

// What paging.cpp tells the rest of the CPU.
namespace glassbox::x86 {

// Mapping::faultCode is a page fault's error code with kRefused, or else kNotCanonical. With kNested, the
// hypervisor's tables have refused, and Mapping::physical is the guest's physical address.
namespace walk_error {
inline constexpr u32 kProtection = 1 << 0, kWrite = 1 << 1, kUser = 1 << 2, kReserved = 1 << 3,
                     kFetch = 1 << 4, kKey = 1 << 5;
inline constexpr u32 kRefused = 1 << 8, kNotCanonical = 1 << 9, kNested = 1 << 10, kInTable = 1 << 11;
}  // namespace walk_error

// Those that are set, under PAE paging.
inline u64 reservedBitsOfPdpte(const Model& model, u64 entry) {
    constexpr u64 kReservedFlags = 0x1e6;
    return bitSet(entry, 0) ? entry & (kReservedFlags | ~lowMask(model.physicalAddressBits())) : 0;
}

inline bool wrapsAddresses(const State& state, bool isImplicit) {
    return !(isImplicit ? state.isLongMode() : state.is64Bit());
}

}  // namespace glassbox::x86
