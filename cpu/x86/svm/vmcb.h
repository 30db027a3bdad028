#pragma once

#include <array>
#include <cstddef>

#include "cpu/x86/svm/exit.h"

// AMD APM vol. 2, appendix B: the virtual machine control block.
namespace glassbox::x86::svm {

inline constexpr unsigned kInterceptWords = 3;

// The bits of ControlArea::interruptControl.
namespace virtual_interrupt {
inline constexpr u32 kTaskPriority = 0xff, kRequest = 1 << 8, kGif = 1 << 9, kIgnoresPriority = 1 << 20,
                     kMasking = 1 << 24, kHasGif = 1 << 25;
inline constexpr unsigned kPriorityShift = 16;
}  // namespace virtual_interrupt

struct ControlArea {
    std::array<u64, kInterceptWords> intercepts;
    std::array<u8, 0x28> reserved0;
    u64 portMap, msrMap, tscOffset;
    u32 asid, tlbControl;
    u32 interruptControl, interruptVector;
    u64 interruptShadow;
    u64 exitCode, exitInfo1, exitInfo2;
    EventInfo interruptedEvent;
    u64 nestedControl;
    std::array<u8, 0x10> reserved1;
    EventInfo injection;
    u64 nestedRoot;
    std::array<u8, 0x10> reserved2;
    u64 nextRip;
};
static_assert(offsetof(ControlArea, exitCode) == 0x70 && offsetof(ControlArea, nextRip) == 0xc8);

// AMD's SMM has it too, but with the attributes as a descriptor has them.
struct SavedSegment {
    u16 selector, attributes;
    u32 limit;
    u64 base;
};

struct SaveArea {
    static constexpr u64 kOffset = 0x400;

    std::array<SavedSegment, 6> segments;
    SavedSegment gdt, ldt, idt, task;
    std::array<u8, 0x2b> reserved0;
    u8 cpl;
    u32 reserved1;
    u64 efer;
    std::array<u8, 0x70> reserved2;
    u64 cr4, cr3, cr0, dr7, dr6, rflags, rip;
    std::array<u8, 0x58> reserved3;
    u64 rsp;
    std::array<u8, 0x18> reserved4;
    u64 rax, star, lstar, cstar, fmask, kernelGsBase, sysenterCs, sysenterEsp, sysenterEip, cr2;
    std::array<u8, 0x20> reserved5;
    u64 pat;
};
static_assert(offsetof(SaveArea, cr4) == 0x148 && offsetof(SaveArea, pat) == 0x268);

}  // namespace glassbox::x86::svm
