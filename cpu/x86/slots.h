#pragma once

#include "cpu/x86/segment.h"
#include "ir/state_layout.h"

namespace glassbox::x86 {

// In the order of their encodings.
enum Gpr : u8 { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11 };
inline constexpr unsigned kGprCount = 16;

// The parts of State that IR reads and writes. simd/state.h has the rest.
namespace slot {
inline constexpr ir::SlotId Gpr0 = 0;
enum : ir::SlotId {
    Cf = Gpr0 + kGprCount,
    Pf,
    Af,
    Zf,
    Sf,
    Of,
    SystemFlags,   // i32
    RaisedLines,   // i32
    VirtualLines,  // i32
    StiShadow,
    KernelGsBase,
    Cr4,
    TscOffset,
    Intercepts0,
    Dr0 = Intercepts0 + 3,
    MustLeave = Dr0 + 4,  // i1
    IsRepeating,          // i1
    IgnoresX87Errors,     // i1
    CsLimit,              // i32
};
// These are indexed by SegmentId.
inline constexpr ir::SlotId Selector0 = CsLimit + 1;                  // i16
inline constexpr ir::SlotId Attributes0 = Selector0 + kSegmentCount;  // i16
inline constexpr ir::SlotId Base0 = Attributes0 + kSegmentCount;
inline constexpr ir::SlotId Lowest0 = Base0 + kSegmentCount;  // i32
inline constexpr ir::SlotId ReadableBytes0 = Lowest0 + kSegmentCount;
inline constexpr ir::SlotId WritableBytes0 = ReadableBytes0 + kSegmentCount;
inline constexpr ir::SlotId FirstSimd = WritableBytes0 + kSegmentCount;
}  // namespace slot

}  // namespace glassbox::x86
