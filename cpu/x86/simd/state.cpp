#include "cpu/x86/simd/state.h"

#include "cpu/x86/x86_cpu.h"
#include "ir/extended.h"

namespace glassbox::x86 {
namespace {

constexpr u32 kConditions = fsw::kC0 | fsw::kC2 | fsw::kC3;

// Intel SDM vol. 1, figure 8-7.
enum Tag : u8 { Valid, Zero, Special, Empty };

Tag tagOf(const SimdState::Register& value) {
    const u64 exponent = bitField(value[1], 0, 15);
    if (exponent == 0) {
        return value[0] == 0 ? Zero : Special;
    }
    return exponent == lowMask(15) || !bitSet(value[0], 63) ? Special : Valid;
}

}  // namespace

u32 toGuestOrder(u32 irFlags) {
    u32 flags = 0;
    for (const FlagMove& move : kFlagMoves) {
        flags |= std::rotr(irFlags & move.irFlags, move.rotation);
    }
    return flags;
}

u32 toIrOrder(u32 guestFlags) {
    u32 flags = 0;
    for (const FlagMove& move : kFlagMoves) {
        flags |= std::rotl(guestFlags, move.rotation) & move.irFlags;
    }
    return flags;
}

u16 X87Environment::statusWord() const {
    const u32 flags = toGuestOrder(raised);
    return flags | (raised & fsw::kStackFault) | conditions | top % kStackDepth << fsw::kTopShift |
           ((report & ir::extended::kRoundedAway) != 0 ? fsw::kC1 : 0) |
           ((flags & ~control) != 0 ? fsw::kSummaryAndBusy : 0);
}

void X87Environment::setStatusWord(u16 word) {
    const u8 tags = abridgedTags();
    raised = toIrOrder(word) | (word & fsw::kStackFault);
    report = (word & fsw::kC1) != 0 ? ir::extended::kRoundedAway : 0;
    conditions = word & kConditions;
    top = bitField(word, fsw::kTopShift, 3);
    setAbridgedTags(tags);
}

u8 X87Environment::abridgedTags() const { return std::rotl<u8>(filled, static_cast<int>(top % kStackDepth)); }
void X87Environment::setAbridgedTags(u8 tags) {
    filled = std::rotr(tags, static_cast<int>(top % kStackDepth));
}

u16 SimdState::tagWord() const {
    u16 word = 0;
    for (unsigned index = 0; index < kStackDepth; ++index) {
        word |= (bitSet(x87.abridgedTags(), index) ? tagOf(physical[index]) : Empty) << 2 * index;
    }
    return word;
}

void SimdState::setTagWord(u16 word) {
    u8 tags = 0;
    for (unsigned index = 0; index < kStackDepth; ++index) {
        tags |= bitField(word, 2 * index, 2) != Empty ? 1U << index : 0;
    }
    x87.setAbridgedTags(tags);
}

void SimdState::setMxcsr(u32 value) {
    floatFlags = toIrOrder(value);
    mxcsrControl = value & mxcsr::kWritable & ~kAllExceptions;
}

void SimdState::visitState(emu::StateVisitor& v) {
    for (Register& value : physical) {
        value[1] &= lowMask(16);
    }
    u32 vectorStatus = mxcsr();
    u16 status = x87.statusWord();
    u8 tags = x87.abridgedTags();
    v("ymm", ymm)("mxcsr", vectorStatus)("x87", physical)("fcw", x87.control)("fsw", status)("ftw", tags);
    v("fip", x87.ip)("fcs", x87.codeSelector)("fdp", x87.dataPointer)("fds", x87.dataSelector)("fop",
                                                                                               x87.opcode);
    setMxcsr(vectorStatus);
    x87.setStatusWord(status);
    x87.setAbridgedTags(tags);
}

void defineSimdSlots(ir::StateLayout& layout, std::size_t offset) {
    using namespace ir;
    const auto define = [&](unsigned id, std::string name, Type type, std::size_t within) {
        layout.slots[id] = {std::move(name), type, static_cast<u16>(offset + within)};
    };
    for (unsigned index = 0; index < kVectorCount; ++index) {
        const std::size_t start = offsetof(SimdState, ymm) + index * 2 * I64x2.bytes();
        define(slot::Xmm0 + index, "xmm" + std::to_string(index), I64x2, start);
        define(slot::YmmHigh0 + index, "ymm" + std::to_string(index) + ".high", I64x2, start + I64x2.bytes());
    }
    define(slot::FloatFlags, "mxcsr.flags", I32, offsetof(SimdState, floatFlags));
    define(slot::MxcsrControl, "mxcsr.control", I32, offsetof(SimdState, mxcsrControl));
    define(slot::X87Control, "x87.control", I32, offsetof(SimdState, x87.control));
    define(slot::X87Top, "x87.top", I32, offsetof(SimdState, x87.top));
    define(slot::X87Filled, "x87.filled", I32, offsetof(SimdState, x87.filled));
    define(slot::X87Raised, "x87.raised", I32, offsetof(SimdState, x87.raised));
    define(slot::X87Report, "x87.report", I32, offsetof(SimdState, x87.report));
    define(slot::X87Conditions, "x87.conditions", I32, offsetof(SimdState, x87.conditions));
    define(slot::X87Ip, "x87.ip", I64, offsetof(SimdState, x87.ip));
    define(slot::X87DataPointer, "x87.dp", I64, offsetof(SimdState, x87.dataPointer));
    define(slot::X87CodeSelector, "x87.cs", I16, offsetof(SimdState, x87.codeSelector));
    define(slot::X87DataSelector, "x87.ds", I16, offsetof(SimdState, x87.dataSelector));
    define(slot::X87Opcode, "x87.opcode", I16, offsetof(SimdState, x87.opcode));
    layout.arrays = {{"x87", I64x2, static_cast<u16>(offset + offsetof(SimdState, physical)), kStackDepth}};
    layout.floatFlags = slot::FloatFlags;
    layout.reportsSubnormal = true;
}

u16 simdMode(const State& state) {
    const u32 control = state.simd.mxcsrControl;
    const u32 unmasked = toIrOrder(~control >> mxcsr::kMaskShift);
    const bool allowsXsave = (state.cr4 & cr4::kOsXsave) != 0;
    return std::bit_cast<u16>(SimdMode{
        .monitors = (state.cr0 & cr0::kMp) != 0,
        .emulates = (state.cr0 & cr0::kEm) != 0,
        .taskSwitched = (state.cr0 & cr0::kTs) != 0,
        .reportsX87Errors = (state.cr0 & cr0::kNe) != 0,
        .allowsSse = (state.cr4 & cr4::kOsFxsr) != 0,
        .allowsXsave = allowsXsave,
        .allowsAvx = allowsXsave && (state.xcr0 & xcr0::kAvx) != 0,
        .x87Unmasked = (~state.simd.x87.control & kAllExceptions) != 0,
        .sseUnmasked = unmasked != 0,
        .overflowUnmasked = (unmasked & ir::kOverflow) != 0,
        .underflowUnmasked = (unmasked & ir::kUnderflow) != 0,
        .denormalsAreZero = (control & mxcsr::kDaz) != 0,
        .flushesToZero = (control & mxcsr::kFtz) != 0,
        .rounding = static_cast<u16>(bitField(control, mxcsr::kRoundingShift, 2)),
    });
}

void addSimdRegisters(std::vector<NamedRegister>& registers) {
    using ir::Bits;
    const auto add = [&](std::string name, unsigned bits, auto read, auto write) {
        registers.push_back({std::move(name), bits,
                             [=](const X86Cpu& cpu) { return Bits{read(cpu.state().simd)}.truncated(bits); },
                             [=](X86Cpu& cpu, const Bits& value) { write(cpu.state().simd, value); }});
    };
    // `words` finds an array of them in the state.
    const auto addFile = [&](const char* prefix, unsigned count, unsigned bits, auto words) {
        const unsigned size = (bits + 63) / 64;
        for (unsigned index = 0; index < count; ++index) {
            const auto read = [=](const SimdState& s) {
                Bits value;
                std::copy_n(words(s, index), size, value.words.begin());
                return value;
            };
            add(prefix + std::to_string(index), bits, read, [=](SimdState& s, const Bits& value) {
                std::copy_n(value.words.begin(), size, words(s, index));
            });
        }
    };
    const auto vector = [](auto& s, unsigned index) { return s.ymm[index].data(); };
    addFile("xmm", kVectorCount, 128, vector);
    addFile("ymm", kVectorCount, 256, vector);
    add("mxcsr", 32, std::mem_fn(&SimdState::mxcsr),
        [](SimdState& s, const Bits& value) { s.setMxcsr(value.low()); });
    addFile("st", kStackDepth, 80, [](auto& s, unsigned index) { return s.st(index).data(); });
    addFile("mm", kStackDepth, 64, [](auto& s, unsigned index) { return s.physical[index].data(); });
    add(
        "fcw", 16, [](const SimdState& s) { return s.x87.control; },
        [](SimdState& s, const Bits& value) { s.x87.setControlWord(value.low()); });
    add(
        "fsw", 16, [](const SimdState& s) { return s.x87.statusWord(); },
        [](SimdState& s, const Bits& value) { s.x87.setStatusWord(value.low()); });
    add("ftw", 16, std::mem_fn(&SimdState::tagWord),
        [](SimdState& s, const Bits& value) { s.setTagWord(value.low()); });
}

}  // namespace glassbox::x86
