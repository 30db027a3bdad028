#pragma once

#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {

struct CpuidResult {
    u32 eax = 0, ebx = 0, ecx = 0, edx = 0;
};

CpuidResult cpuid(const X86Cpu& cpu, u32 leaf, u32 subleaf);

}  // namespace glassbox::x86
