#pragma once

#include <array>
#include <vector>

#include "cpu/x86/slots.h"
#include "ir/float_policy.h"

namespace glassbox::emu {
class StateVisitor;
}

namespace glassbox::x86 {

struct NamedRegister;
struct State;

inline constexpr unsigned kVectorCount = 16;
inline constexpr unsigned kStackDepth = 8;

// MXCSR and the x87's status and control words list the six exceptions in one order, which differs from the
// IR's by these rotations to the right.
struct FlagMove {
    u32 irFlags;
    int rotation;
};
inline constexpr std::array<FlagMove, 3> kFlagMoves{
    {{ir::kInvalid, 0},
     {ir::kSubnormal, 4},
     {ir::kDivideByZero | ir::kOverflow | ir::kUnderflow | ir::kInexact, 31}}};
inline constexpr u32 kAllExceptions = 0x3f;
// Those that are found before there is a result, in the IR's order.
inline constexpr u32 kEarlyExceptions = ir::kInvalid | ir::kSubnormal | ir::kDivideByZero;
u32 toGuestOrder(u32 irFlags);
u32 toIrOrder(u32 guestFlags);

// Intel SDM vol. 1, 10.2.3, 8.1.3 and 8.1.5.
namespace mxcsr {
inline constexpr u32 kDaz = 1 << 6, kFtz = 1 << 15, kDefault = 0x1f80, kWritable = 0xffff;
inline constexpr unsigned kMaskShift = 7, kRoundingShift = 13;
}  // namespace mxcsr
namespace fsw {
inline constexpr u32 kStackFault = 1 << 6, kC0 = 1 << 8, kC1 = 1 << 9, kC2 = 1 << 10, kC3 = 1 << 14,
                     kSummaryAndBusy = 0x8080;
inline constexpr unsigned kTopShift = 11;
}  // namespace fsw
namespace fcw {
inline constexpr u32 kAlwaysSet = 0x40, kWritable = 0x1f3f, kDefault = 0x37f;
inline constexpr unsigned kPrecisionShift = 8, kRoundingShift = 10;
}  // namespace fcw

// All of the x87 but its data registers. A new one is as after FNINIT.
struct X87Environment {
    u32 control = fcw::kDefault;
    u32 top = 0;         // Modulo 8.
    u32 filled = 0;      // Bit i is set unless ST(i) is empty.
    u32 raised = 0;      // The reports of fextended ORed together, and fsw::kStackFault.
    u32 report = 0;      // C1 is its ir::extended::kRoundedAway.
    u32 conditions = 0;  // C0, C2 and C3.
    u64 ip = 0;
    u64 dataPointer = 0;
    u16 codeSelector = 0;
    u16 dataSelector = 0;
    u16 opcode = 0;

    u16 statusWord() const;
    void setStatusWord(u16 word);
    void setControlWord(u16 word) { control = (word & fcw::kWritable) | fcw::kAlwaysSet; }
    // A bit for each physical register, so TOP is to be set first.
    u8 abridgedTags() const;
    void setAbridgedTags(u8 tags);
};

// The x87, MMX, SSE and AVX registers. A new one is as after a reset.
struct SimdState {
    using Register = std::array<u64, 2>;  // What follows its 80 bits means nothing.

    alignas(32) std::array<std::array<u64, 4>, kVectorCount> ymm{};
    std::array<Register, kStackDepth> physical{};
    X87Environment x87{.control = fcw::kAlwaysSet, .filled = lowMask(kStackDepth)};
    u32 floatFlags = 0;  // MXCSR's sticky flags, in the IR's order.
    u32 mxcsrControl = mxcsr::kDefault;

    Register& st(unsigned index) { return physical[(x87.top + index) % kStackDepth]; }
    const Register& st(unsigned index) const { return physical[(x87.top + index) % kStackDepth]; }
    u16 tagWord() const;
    void setTagWord(u16 word);
    u32 mxcsr() const { return mxcsrControl | toGuestOrder(floatFlags); }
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
    X87Control,
    X87Top,
    X87Filled,
    X87Raised,
    X87Report,
    X87Conditions,
    X87Ip,
    X87DataPointer,
    X87CodeSelector,
    X87DataSelector,
    X87Opcode,
    Count,
};
}  // namespace slot

// SimdState::physical, among StateLayout::arrays.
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
    u16 reserved : 1;
};
static_assert(sizeof(SimdMode) == sizeof(u16));

// Fills in the slots above. SimdState lies at `offset` in the guest state.
void defineSimdSlots(ir::StateLayout& layout, std::size_t offset);
u16 simdMode(const State& state);
// xmm0-15, ymm0-15, mxcsr, st0-7, mm0-7, fcw, fsw and ftw.
void addSimdRegisters(std::vector<NamedRegister>& registers);

}  // namespace glassbox::x86
