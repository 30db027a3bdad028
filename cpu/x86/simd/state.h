#pragma once

#include <array>
#include <vector>

#include "cpu/x86/slots.h"
#include "ir/float_stack.h"

namespace glassbox::emu {
class StateVisitor;
}

namespace glassbox::x86 {

struct NamedRegister;
struct State;

inline constexpr unsigned kVectorCount = 16;
inline constexpr unsigned kStackDepth = ir::stack::kDepth;

// MXCSR lists the six exceptions as the x87's words do.
using ir::stack::kAllExceptions, ir::stack::kEarlyExceptions, ir::stack::toIrOrder, ir::stack::toWordOrder;
namespace fcw = ir::stack::fcw;
namespace fsw = ir::stack::fsw;

// Intel SDM vol. 1, 10.2.3.
namespace mxcsr {
inline constexpr u32 kDaz = 1 << 6, kFtz = 1 << 15, kDefault = 0x1f80, kWritable = 0xffff;
inline constexpr unsigned kMaskShift = 7, kRoundingShift = 13;
}  // namespace mxcsr

// What the x87 notes of its latest instruction.
struct X87Pointers {
    u64 ip = 0;
    u64 dataPointer = 0;
    u16 codeSelector = 0;
    u16 dataSelector = 0;
    u16 opcode = 0;
};

// The x87, MMX, SSE and AVX registers. A new one is as after a reset.
struct SimdState {
    alignas(32) std::array<std::array<u64, 4>, kVectorCount> ymm{};
    ir::stack::State x87{.control = fcw::kAlwaysSet, .tags = lowMask(kStackDepth)};
    X87Pointers pointers;
    u32 floatFlags = 0;  // MXCSR's sticky flags, in the IR's order.
    u32 mxcsrControl = mxcsr::kDefault;

    u16 tagWord() const;
    void setTagWord(u16 word);
    bool hasPendingX87Error() const { return (x87.statusWord() & fsw::kSummaryAndBusy) != 0; }
    u32 mxcsr() const { return mxcsrControl | toWordOrder(floatFlags); }
    void setMxcsr(u32 value);

    // As a program finds them: after FNINIT.
    void initialise() { *this = {.x87 = {}}; }
    void visitState(emu::StateVisitor& v);
};

namespace slot {
enum : ir::SlotId {
    Xmm0 = FirstSimd,                      // i64x2
    YmmHigh0 = Xmm0 + kVectorCount,        // i64x2
    FloatFlags = YmmHigh0 + kVectorCount,  // From here on, each has the type of its field.
    MxcsrControl,
    X87Ip,
    X87DataPointer,
    X87CodeSelector,
    X87DataSelector,
    X87Opcode,
    Count,
};
}  // namespace slot

// The x87's physical registers, among StateLayout::arrays.
inline constexpr u16 kX87Registers = 0;

// Mode::simd: all that the translation of these instructions depends on.
struct SimdMode {
    u16 monitors : 1;  // CR0.MP, EM, TS and NE.
    u16 emulates : 1;
    u16 taskSwitched : 1;
    u16 reportsX87Errors : 1;
    u16 allowsSse : 1;
    u16 allowsXsave : 1;
    u16 allowsAvx : 1;
    u16 x87Unmasked : 1;  // Some exception is.
    u16 sseUnmasked : 1;
    u16 overflowUnmasked : 1;
    u16 underflowUnmasked : 1;
    u16 denormalsAreZero : 1;
    u16 flushesToZero : 1;
    u16 rounding : 2;
    u16 savesKeys : 1;  // XCR0 has PKRU.
};
static_assert(sizeof(SimdMode) == sizeof(u16));

// Fills in the slots above. SimdState lies at `offset` in the guest state.
void defineSimdSlots(ir::StateLayout& layout, std::size_t offset);
u16 simdMode(const State& state);
// xmm0-15, ymm0-15, mxcsr, st0-7, mm0-7, fcw, fsw and ftw.
void addSimdRegisters(std::vector<NamedRegister>& registers);

}  // namespace glassbox::x86
