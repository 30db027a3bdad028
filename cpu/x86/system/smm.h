#pragma once

#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {

// Takes an SMI, between two instructions.
void enterSmm(X86Cpu& cpu);

}  // namespace glassbox::x86
