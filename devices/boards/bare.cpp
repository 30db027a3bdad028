#include "devices/boards/bare.h"

#include "cpu/arm/arm_cpu.h"
#include "cpu/arm/syndrome.h"
#include "cpu/x86/x86_cpu.h"
#include "ir/tlb_table.h"

namespace glassbox::devices {

namespace {

// Far from the program's RAM, so that a stray access faults.
constexpr u64 kPageTables = 0x3fff'e000;
constexpr u64 kTableBytes = 4 * ir::kPageSize;

// Leaves only the program's RAM mapped, so that any other address gives a page fault as it would under an
// operating system.
void narrowX86Tables(emu::Bus& bus) {
    constexpr u64 kOpen = 0x67;  // Present, writable, user, accessed and dirty.
    std::array<std::array<u64, ir::kPageSize / sizeof(u64)>, kTableBytes / ir::kPageSize> tables{};
    for (u64 level = 1; level < tables.size(); ++level) {
        tables[level - 1][0] = (kPageTables + level * ir::kPageSize) | kOpen;
    }
    for (u64 offset = 0; offset < BareBoard::kRamBytes; offset += ir::kPageSize) {
        tables.back()[(BareBoard::kRamBase + offset) / ir::kPageSize] =
            (BareBoard::kRamBase + offset) | kOpen;
    }
    bus.copyToGuest(kPageTables, {reinterpret_cast<const u8*>(tables.data()), sizeof tables});
}

// Returns what resets the CPU.
std::function<void()> addX86(emu::Machine& machine, bool is64Bit) {
    using namespace x86;
    auto& cpu = machine.makeCpu<X86Cpu>(*findModel("max"), machine.clock(), machine.bus());
    cpu.resetToFlatUserMode(BareBoard::kRamBase, kPageTables);
    narrowX86Tables(machine.bus());
    State state = cpu.state();
    if (!is64Bit) {
        state.segments[Cs].attributes ^= attribute::kLong | attribute::kBig;
        state.segments[Ds] = state.segments[Es] = state.segments[Ss];
    }
    return [&cpu, state] {
        cpu.reset();
        const u64 tscOffset = cpu.state().tscOffset;
        cpu.state() = state;
        cpu.state().tscOffset = tscOffset;
        cpu.seedRandomNumbers(0);
        cpu.setPc(BareBoard::kRamBase);
    };
}

std::function<void()> addArm(emu::Machine& machine, std::string_view isa) {
    using enum arm::InstructionSet;
    auto& cpu = machine.makeCpu<arm::ArmCpu>(*arm::findModel("max"), machine.clock(), machine.bus());
    const arm::InstructionSet set = isa == "a64" ? A64 : (isa == "a32" ? A32 : T32);
    return [&cpu, set] { cpu.resetToFlatUserMode(BareBoard::kRamBase, kPageTables, set); };
}

std::unique_ptr<emu::Machine> buildForRealMode(const BareBoard& board, const emu::EngineOptions& options) {
    auto machine = std::make_unique<emu::Machine>(BareBoard::kRealModeRamBytes, options);
    machine->bus().mapRam(0, BareBoard::kRealModeRamBytes);
    auto& cpu = machine->makeCpu<x86::X86Cpu>(*x86::findModel("max"), machine->clock(), machine->bus());
    cpu.a20Input().set(!board.masksA20);
    machine->onBoot([&cpu, load = board.load] {
        cpu.reset();
        load();
    });
    return machine;
}

}  // namespace

std::unique_ptr<emu::Machine> BareBoard::build(const emu::EngineOptions& options) const {
    if (isa == "x86-16") {
        return buildForRealMode(*this, options);
    }
    auto machine = std::make_unique<emu::Machine>(kRamBytes + kTableBytes, options);
    emu::Bus& bus = machine->bus();
    bus.mapRam(kRamBase, kRamBytes);
    bus.mapRam(kPageTables, kTableBytes, kRamBytes);
    machine->onBoot(
        [reset = isa.starts_with("x86") ? addX86(*machine, isa == "x86-64") : addArm(*machine, isa),
         then = load] {
            reset();
            then();
        });
    return machine;
}

u64 BareBoard::unwind(emu::Cpu& cpu, const emu::ExceptionRecord& exception) {
    cpu.setPc(exception.from.pc);
    auto* armCpu = dynamic_cast<arm::ArmCpu*>(&cpu);
    if (armCpu == nullptr) {
        return exception.code;
    }
    armCpu->state().setPstate(armCpu->state().spsr);
    return static_cast<u64>(arm::classOf(exception.code));
}

}  // namespace glassbox::devices
