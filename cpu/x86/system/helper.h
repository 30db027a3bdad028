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

// Raises the exception unless the condition holds.
[[gnu::always_inline]] inline void require(bool condition, const emu::Reason& otherwise,
                                           Exception exception = Exception::GeneralProtection,
                                           u32 errorCode = 0) {
    if (!condition) [[unlikely]] {
        throw Fault{exception, otherwise, errorCode};
    }
}

// `judge` is the State, for the paging mode that it has, or the Model, for any that it could have.
void requireCanonical(const auto& judge, u64 address) {
    require(judge.isCanonical(address), {"the address {:#x} is not canonical", {address}});
}

inline void requireReservedClear(const char* name, u64 value, u64 reserved) {
    require((value & reserved) == 0,
            {"the value {0:#x} for {3} sets bits that are reserved on this CPU: {1:#x}",
             {value, value & reserved},
             name});
}

inline void requireKernel(const State& state) {
    require(state.cpl == 0, {"it needs CPL 0, and the CPL is {}", {state.cpl}});
}

}  // namespace glassbox::x86
