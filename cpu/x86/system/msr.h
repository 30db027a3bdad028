#pragma once

#include "cpu/x86/x86_cpu.h"

// Intel SDM vol. 4. Both throw #GP for a register that the model lacks, and for a value that it refuses.
namespace glassbox::x86 {

bool isValidPat(u64 value);
u64 readMsr(X86Cpu& cpu, u32 index);
void writeMsr(X86Cpu& cpu, u32 index, u64 value);

}  // namespace glassbox::x86
