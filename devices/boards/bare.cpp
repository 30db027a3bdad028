#include "devices/boards/bare.h"

#include <algorithm>

#include "cpu/arm/arm_cpu.h"
#include "ir/tlb_table.h"

namespace glassbox::devices {

std::unique_ptr<emu::Machine> BareBoard::build(std::string_view isa, const emu::EngineOptions& options) {
    if (isa != "a64") {
        return nullptr;
    }
    // Far from the program's RAM, so that a stray access faults.
    constexpr u64 kTranslationTable = 0x3fff'f000;
    auto machine = std::make_unique<emu::Machine>(kRamBytes + ir::kPageSize, options);
    emu::Bus& bus = machine->bus();
    bus.mapRam(kRamBase, kRamBytes);
    bus.mapRam(kTranslationTable, ir::kPageSize, kRamBytes);
    auto& cpu = machine->makeCpu<arm::ArmCpu>(*arm::findModel("max"), machine->clock(), bus);
    machine->onBoot([&bus, &cpu] {
        std::ranges::fill(bus.ram().modify(0, bus.ram().size()), 0);
        cpu.resetToFlatUserMode(kRamBase, kTranslationTable);
    });
    return machine;
}

}  // namespace glassbox::devices
