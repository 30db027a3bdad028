#include "devices/boards/bare.h"

#include <algorithm>

#include "cpu/arm/arm_cpu.h"
#include "cpu/x86/x86_cpu.h"
#include "ir/tlb_table.h"

namespace glassbox::devices {

namespace {

// Far from the program's RAM, so that a stray access faults.
constexpr u64 kPageTables = 0x3fff'e000;

template <typename Cpu>
std::unique_ptr<emu::Machine> buildAround(const auto& model, u64 tableBytes,
                                          const emu::EngineOptions& options) {
    auto machine = std::make_unique<emu::Machine>(BareBoard::kRamBytes + tableBytes, options);
    emu::Bus& bus = machine->bus();
    bus.mapRam(BareBoard::kRamBase, BareBoard::kRamBytes);
    bus.mapRam(kPageTables, tableBytes, BareBoard::kRamBytes);
    auto& cpu = machine->makeCpu<Cpu>(model, machine->clock(), bus);
    machine->onBoot([&bus, &cpu] {
        std::ranges::fill(bus.ram().modify(0, bus.ram().size()), 0);
        cpu.resetToFlatUserMode(BareBoard::kRamBase, kPageTables);
    });
    return machine;
}

}  // namespace

std::unique_ptr<emu::Machine> BareBoard::build(std::string_view isa, const emu::EngineOptions& options) {
    if (isa == "x86-64") {
        return buildAround<x86::X86Cpu>(*x86::findModel("max"), x86::X86Cpu::kFlatTableBytes, options);
    }
    return isa == "a64" ? buildAround<arm::ArmCpu>(*arm::findModel("max"), ir::kPageSize, options) : nullptr;
}

}  // namespace glassbox::devices
