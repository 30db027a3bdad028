#pragma once

#include <array>
#include <functional>
#include <string>

#include "cpu/x86/slots.h"
#include "ir/bits.h"

namespace glassbox::x86 {

class X86Cpu;

inline constexpr std::array<const char*, kGprCount> kGprNames{"rax", "rcx", "rdx", "rbx", "rsp", "rbp",
                                                              "rsi", "rdi", "r8",  "r9",  "r10", "r11",
                                                              "r12", "r13", "r14", "r15"};
inline constexpr std::array<const char*, kSegmentCount> kSegmentNames{"es", "cs", "ss", "ds", "fs", "gs"};

// A register as case files and debuggers see it.
struct NamedRegister {
    std::string name;
    unsigned bits;
    std::function<ir::Bits(const X86Cpu&)> read;
    std::function<void(X86Cpu&, const ir::Bits&)> write;
};

}  // namespace glassbox::x86
