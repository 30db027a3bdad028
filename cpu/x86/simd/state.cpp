#include "cpu/x86/simd/state.h"

#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {

void SimdState::visitState(emu::StateVisitor& v) {
    v("ymm", ymm)("float_flags", floatFlags)("mxcsr_control", mxcsrControl);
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
    layout.floatFlags = slot::FloatFlags;
}

u16 simdMode(const State& state) { return state.cr0 & (cr0::kMp | cr0::kEm | cr0::kTs); }

void addSimdRegisters(std::vector<NamedRegister>& registers) {
    for (const unsigned bits : {128, 256}) {
        for (unsigned index = 0; index < kVectorCount; ++index) {
            const auto read = [=](const X86Cpu& cpu) {
                ir::Bits value;
                value.words = cpu.state().simd.ymm[index];
                return value.truncated(bits);
            };
            const auto write = [=](X86Cpu& cpu, const ir::Bits& value) {
                std::copy_n(value.words.begin(), bits / 64, cpu.state().simd.ymm[index].begin());
            };
            registers.push_back({(bits == 128 ? "xmm" : "ymm") + std::to_string(index), bits, read, write});
        }
    }
}

}  // namespace glassbox::x86
