#pragma once

#include "cpu/x86/x86_cpu.h"
#include "devices/apic/io_apic.h"
#include "devices/chipset/piix_isa.h"
#include "emu/machine.h"

namespace glassbox::devices::pc {

struct InterruptControllers {
    IoApic& ioApic;
    PiixIsa& bridge;  // Its ISA lines reach both the 8259s and the I/O APIC.
};

// Adds the local APIC, the I/O APIC, the two 8259s and the ISA bridge, wired to each other and to the CPU.
InterruptControllers addInterruptControllers(emu::Machine& machine, x86::X86Cpu& cpu);

}  // namespace glassbox::devices::pc
