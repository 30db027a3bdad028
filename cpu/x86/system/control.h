#pragma once

#include "cpu/x86/x86_cpu.h"

// Intel SDM vol. 3, 2.5: the control registers. The functions throw the Fault that they meet.
namespace glassbox::x86 {

u64 supportedCr4(const Model& model);
u64 supportedXcr0(const Model& model);
void writeCr3(X86Cpu& cpu, u64 value);
// For the instructions that CR4.UMIP keeps from user code.
void checkUmip(const State& state);

}  // namespace glassbox::x86
