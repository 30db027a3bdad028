#pragma once

#include "cpu/arm/system_registers.h"
#include "emu/processor/cpu.h"

namespace glassbox::arm {

// A register as case files and debuggers reach it.
struct NamedRegister : emu::RegisterInfo {
    std::function<ir::Bits(const ArmCpu&)> read;
    std::function<void(ArmCpu&, const ir::Bits&)> write;
};

// With AArch64: x0-x30, sp, pc and v0-v31, in that order. Without: sp, lr, pc and the banked registers, such
// as sp_irq. Always: r0-r15, cpsr, apsr, fpscr, s0-s31, d0-d31, q0-q15, and the system registers in lower
// case.
std::vector<NamedRegister> listNamedRegisters(const Model& model, const SystemRegisters& systemRegisters);

}  // namespace glassbox::arm
