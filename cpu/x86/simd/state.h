#pragma once

#include <array>
#include <vector>

#include "cpu/x86/slots.h"

namespace glassbox::emu {
class StateVisitor;
}

namespace glassbox::x86 {

struct NamedRegister;
struct State;

inline constexpr unsigned kVectorCount = 16;

// The x87, MMX, SSE and AVX registers. A new one is as after a reset.
struct SimdState {
    alignas(32) std::array<std::array<u64, 4>, kVectorCount> ymm{};
    u32 floatFlags = 0;  // MXCSR's sticky flags, in the IR's order.
    u32 mxcsrControl = 0x1f80;

    // As a program finds them: after FNINIT.
    void initialise() { *this = {}; }
    void visitState(emu::StateVisitor& v);
};

namespace slot {
enum : ir::SlotId {
    Xmm0 = FirstSimd,                      // i64x2
    YmmHigh0 = Xmm0 + kVectorCount,        // i64x2
    FloatFlags = YmmHigh0 + kVectorCount,  // i32
    MxcsrControl,                          // i32
    Count,
};
}  // namespace slot

// Fills in the slots above. SimdState lies at `offset` in the guest state.
void defineSimdSlots(ir::StateLayout& layout, std::size_t offset);
// Mode::simd: all that the translation of these instructions depends on, CR0, CR4 and XCR0 included.
u16 simdMode(const State& state);
void addSimdRegisters(std::vector<NamedRegister>& registers);

}  // namespace glassbox::x86
