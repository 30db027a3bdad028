#pragma once

#include <span>

#include "cpu/x86/x86_cpu.h"

// The CPU's own accesses to physical memory. They reach RAM alone: other bytes read as all ones, and writes
// to them vanish.
namespace glassbox::x86 {

// Where an access from SMM goes.
u64 seenFromSmm(const emu::Bus& bus, u64 physical);

void readPhysical(const X86Cpu& cpu, u64 address, std::span<u8> bytes);
void writePhysical(X86Cpu& cpu, u64 address, std::span<const u8> bytes);

template <typename Object>
std::span<u8> bytesOf(Object& object) {
    return {reinterpret_cast<u8*>(&object), sizeof object};
}

}  // namespace glassbox::x86
