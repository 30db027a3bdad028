#pragma once

#include "cpu/x86/x86_cpu.h"
#include "devices/apic/apic_bus.h"
#include "devices/chipset/isa_bridge.h"
#include "emu/machine/machine.h"

namespace glassbox::devices::pc {

using Cpus = std::vector<x86::X86Cpu*>;

// Adds the local APICs, the I/O APIC and the two 8259s, wired to each other and to the CPUs. Of the lines
// that it returns, ISA's reach both the 8259s and the I/O APIC.
IsaBridge::Outputs addInterruptControllers(emu::Machine& machine, const Cpus& cpus, ApicBus& peers);

emu::IrqLine fanOut(std::vector<emu::IrqLine> lines);

}  // namespace glassbox::devices::pc
