#include "cpu/x86/simd/state.h"

#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {
namespace {

// Intel SDM vol. 1, figure 8-7.
enum Tag : u8 { Valid, Zero, Special, Empty };

Tag tagOf(const ir::stack::State::Register& value) {
    const u64 exponent = bitField(value[1], 0, 15);
    if (exponent == 0) {
        return value[0] == 0 ? Zero : Special;
    }
    return exponent == lowMask(15) || !bitSet(value[0], 63) ? Special : Valid;
}

}  // namespace

u16 SimdState::tagWord() const {
    u16 word = 0;
    for (unsigned index = 0; index < kStackDepth; ++index) {
        word |= (bitSet(x87.tags, index) ? tagOf(x87.physical[index]) : Empty) << 2 * index;
    }
    return word;
}

void SimdState::setTagWord(u16 word) {
    x87.tags = 0;
    for (unsigned index = 0; index < kStackDepth; ++index) {
        x87.tags |= bitField(word, 2 * index, 2) != Empty ? 1U << index : 0;
    }
}

void SimdState::setMxcsr(u32 value) {
    floatFlags = toIrOrder(value);
    mxcsrControl = value & mxcsr::kWritable & ~kAllExceptions;
}

void SimdState::visitState(emu::StateVisitor& v) {
    for (auto& value : x87.physical) {
        value[1] &= lowMask(16);
    }
    u32 vectorStatus = mxcsr();
    u32 control = x87.control;
    u16 status = x87.statusWord();
    v("ymm", ymm)("mxcsr", vectorStatus)("x87", x87.physical)("fcw", control)("fsw", status)("ftw", x87.tags);
    v("fip", pointers.ip)("fcs", pointers.codeSelector);
    v("fdp", pointers.dataPointer)("fds", pointers.dataSelector)("fop", pointers.opcode);
    setMxcsr(vectorStatus);
    x87.setControlWord(control);
    x87.setStatusWord(status);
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
    define(slot::X87Ip, "x87.ip", I64, offsetof(SimdState, pointers.ip));
    define(slot::X87DataPointer, "x87.dp", I64, offsetof(SimdState, pointers.dataPointer));
    define(slot::X87CodeSelector, "x87.cs", I16, offsetof(SimdState, pointers.codeSelector));
    define(slot::X87DataSelector, "x87.ds", I16, offsetof(SimdState, pointers.dataSelector));
    define(slot::X87Opcode, "x87.opcode", I16, offsetof(SimdState, pointers.opcode));
    layout.arrays = {{"x87", I64x2, static_cast<u16>(offset + offsetof(SimdState, x87)), kStackDepth}};
    layout.floatStack = kX87Registers;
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
        .savesKeys = (state.xcr0 & xcr0::kPkru) != 0,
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
    addFile("st", kStackDepth, 80, [](auto& s, unsigned index) { return s.x87.st(index).data(); });
    addFile("mm", kStackDepth, 64, [](auto& s, unsigned index) { return s.x87.physical[index].data(); });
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
