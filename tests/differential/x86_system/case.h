#pragma once

#include <array>
#include <string>
#include <vector>

#include "cpu/x86/state.h"
#include "emu/processor/exception_history.h"

// Privileged cases for x86. See docs/internals/fuzzing-x86-system.md.
namespace glassbox::x86::system_fuzz {

// The oracle has no five-level paging.
inline constexpr unsigned kLinearAddressBits = 48;

constexpr bool isCanonical(u64 address) {
    return static_cast<u64>(signExtend(address, kLinearAddressBits)) == address;
}

// A case's memory starts at address 0. Where it holds nothing else it holds `jmp $`, so that the CPU comes to
// rest wherever it lands. monitor.asm has both numbers too.
inline constexpr u64 kArenaBytes = 0x1'0000;
inline constexpr u64 kFiller = 0xfeeb'feeb'feeb'feeb;
inline constexpr u8 kExternalVector = 0x20;

// After the six of SegmentId, in the order of SMM's save area.
enum SystemSegmentId : u8 { Gdtr = kSegmentCount, Ldtr, Idtr, Tr };

struct CachedSegment {
    u16 selector = 0;
    u16 attributes = 0;
    u32 limit = 0;
    u64 base = 0;

    bool operator==(const CachedSegment&) const = default;
    bool has(u16 bits) const { return (attributes & bits) == bits; }
};

// In the order of monitor.asm.
struct StoredMsrs {
    u64 sysenterCs, sysenterEsp, sysenterEip, pat, star, lstar, cstar, fmask, kernelGsBase, tscAux;

    bool operator==(const StoredMsrs&) const = default;
};

struct Registers {
    std::array<CachedSegment, Tr + 1> segments;
    std::array<u64, kGprCount> gpr;
    u64 rip, rflags, cr0, cr2, cr3, cr4, efer, dr6, dr7;
    std::array<u64, kBreakpointCount> breakpoints;
    StoredMsrs msrs;

    bool operator==(const Registers&) const = default;
    bool isLongMode() const { return (efer & efer::kLma) != 0; }
    bool is64Bit() const { return isLongMode() && segments[Cs].has(attribute::kLong); }
    bool isReal() const { return (cr0 & cr0::kPe) == 0; }
    bool isVirtual8086() const { return (rflags & rflags::kVm) != 0; }
    unsigned cpl() const { return isReal() ? 0 : (isVirtual8086() ? 3 : segments[Cs].selector & 3); }
};

// The bits that differ in an aligned word of memory.
struct [[gnu::packed]] Change {
    u32 address;
    u64 flipped;

    bool operator==(const Change&) const = default;
};

enum class Signal : u8 { None, Interrupt, Nmi };

struct Case {
    Registers registers;
    std::vector<Change> memory;  // From the filler, in rising order.
    Signal signal = Signal::None;
    std::vector<u8> code;
    std::vector<u64> instructionAddresses;  // Physical. The last is of the `jmp $` after the code.
    u16 namedSelector = 0;                  // That which the last instruction is about, if rules ask for it.
};

enum class Ending : u8 { AtRest, Shutdown, NoAnswer };

// Where a CPU has come to rest.
struct Outcome {
    Ending ending = Ending::AtRest;  // After any other, nothing else counts.
    Registers registers{};
    std::vector<Change> memory;  // From the case's, in rising order.

    bool operator==(const Outcome&) const = default;
};

// Clears what the architecture does not keep: all but the selector of an unusable segment. The bases of FS
// and GS stay, as 64-bit mode uses them all the same.
inline void forgetUnusableSegments(Registers& registers) {
    for (const unsigned id : std::initializer_list<unsigned>{Es, Ss, Ds, Fs, Gs, Ldtr}) {
        CachedSegment& segment = registers.segments[id];
        if (!segment.has(attribute::kPresent)) {
            const bool keepsBase = registers.isLongMode() && (id == Fs || id == Gs);
            segment = {.selector = segment.selector, .base = keepsBase ? segment.base : 0};
        }
    }
}

}  // namespace glassbox::x86::system_fuzz
