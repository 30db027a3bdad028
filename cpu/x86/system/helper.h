#pragma once

#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {

// Makes an ir::Helper's function of one that takes the CPU and up to three integers or enums. It may return
// a value, and may throw a Fault to abandon the instruction.
template <auto kFunction>
u64 asHelper(ir::Context& context, u64 a, u64 b, u64 c) {
    X86Cpu& cpu = X86Cpu::running(context);
    const std::array operands{a, b, c};
    const auto call = [&]<typename Result, typename... Parameters, std::size_t... kIndex>(
                          Result (*)(X86Cpu&, Parameters...), std::index_sequence<kIndex...>) -> u64 {
        if constexpr (std::is_void_v<Result>) {
            kFunction(cpu, static_cast<Parameters>(operands[kIndex])...);
            return 0;
        } else {
            return kFunction(cpu, static_cast<Parameters>(operands[kIndex])...);
        }
    };
    const auto indices = []<typename Result, typename... Parameters>(Result (*)(X86Cpu&, Parameters...)) {
        return std::index_sequence_for<Parameters...>{};
    };
    try {
        return call(kFunction, indices(kFunction));
    } catch (const Fault& fault) {
        cpu.abandon(fault);
        return 0;
    }
}

// Throws unless the condition holds.
inline void require(bool condition, Exception exception = Exception::GeneralProtection, u32 errorCode = 0) {
    if (!condition) [[unlikely]] {
        throw Fault{exception, errorCode};
    }
}

}  // namespace glassbox::x86
