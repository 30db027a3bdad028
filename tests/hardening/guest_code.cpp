// Target: random bytes as code at the highest privilege. The engines must survive it, and agree.

#include <fmt/core.h>

#include "cpu/x86/x86_cpu.h"
#include "emu/machine/digest.h"
#include "ir/jit/jit.h"
#include "tests/hardening/target.h"

namespace glassbox::hardening {

namespace {

struct Isa {
    std::string_view board;
    u64 start;
    unsigned alignment;
    void (*enter)(emu::Machine&);
};

template <unsigned kBits>
void enterX86(emu::Machine& machine) {
    using namespace x86;
    auto& cpu = dynamic_cast<X86Cpu&>(machine.cpu());
    cpu.reset();
    State& state = cpu.state();
    if (kBits == 16) {
        state.segments[Cs].selector = 0;
        state.segments[Cs].base = 0;
        return;
    }
    cpu.resetToFlatUserMode(0, 0x1000);
    state.cpl = 0;
    state.cr0 &= ~cr0::kAm;
    state.idt.limit = state.gdt.limit = 0xffff;
    state.segments.fill(Segment::flat(0x10, attribute::kPlainData | attribute::kBig, 0));
    state.segments[Cs] =
        Segment::flat(8, attribute::kPlainCode | (kBits == 64 ? attribute::kLong : attribute::kBig), 0);
    if (kBits == 32) {
        state.cr0 &= ~cr0::kPg;
        state.efer = 0;
    }
}

template <u64 kState>
void enterArm(emu::Machine& machine) {
    emu::Cpu& cpu = machine.cpu();
    for (const auto& [name, value] : {std::pair{"cpacr_el1", u64{0xf0'0000}},
                                      {"cpacr", 0xf0'0000},
                                      {"fpexc", 1 << 30},
                                      {kState != 0 ? "cpsr" : "", kState}}) {
        if (const std::optional<unsigned> index = cpu.findRegister(name)) {
            cpu.writeRegister(*index, ir::Bits{value});
        }
    }
}

constexpr std::string_view kPc = "-M pc -cpu max -vga none";
constexpr std::array kIsas{
    Isa{kPc, 0x8000, 1, enterX86<16>},
    Isa{kPc, 0x8000, 1, enterX86<32>},
    Isa{kPc, 0x8000, 1, enterX86<64>},
    Isa{"-M virt -cpu max,aarch64=off", 0x4010'0000, 4, enterArm<0x13>},
    Isa{"-M virt -cpu cortex-a15", 0x4010'0000, 2, enterArm<0x33>},
    Isa{"-M virt,gic-version=3 -cpu cortex-a72", 0x4010'0000, 4, enterArm<0>},
};

// Random code soon faults, so it is entered again and again, further on. Copies of it lie all around, for its
// jumps to land in.
std::string run(const Isa& isa, std::span<const u8> code, std::string_view engine) {
    constexpr u64 kEntries = 12, kBytesBelow = 0x4000, kFilledBytes = 0x18000, kMostSteps = 400;
    // With fewer steps in hand, the JIT would compile single instructions and no region.
    constexpr u64 kStepsEach = ir::Jit::kMaxStepsBetweenChecks + 40;
    const auto machine = build(fmt::format(
        "{} -m 2 -nic none -bios " ROMS "/pc/bios.bin --verify-ir --engine {}", isa.board, engine));
    Bytes copies;
    while (copies.size() < kFilledBytes) {
        copies.insert(copies.end(), code.begin(), code.end());
    }
    machine->bus().copyToGuest(isa.start - kBytesBelow, copies);
    machine->bus().copyToGuest(isa.start, code);
    machine->cpu().exceptions().listen([&machine](const emu::ExceptionRecord&) { machine->endSlice(); });
    for (u64 entry = 0; entry < kEntries && machine->steps() < kMostSteps; ++entry) {
        if (entry % 4 == 0 || machine->fate() || machine->cpu().isIdle()) {
            machine->boot();
            isa.enter(*machine);
        }
        machine->cpu().setPc(isa.start + entry * code.size() / kEntries / isa.alignment * isa.alignment);
        machine->advance(nowhere(), machine->steps() + kStepsEach);
    }
    return emu::digestOf(*machine);
}

void runGuestCode(Dice& dice) {
    const Isa& isa = dice.choose(kIsas);
    const std::span code = dice.rest();
    if (!emu::hostSupportsJit()) {
        throw std::logic_error("this host has no JIT to compare");
    }
    if (!code.empty() && run(isa, code, "interpreter") != run(isa, code, "jit")) {
        throw std::logic_error("the engines disagree");
    }
}

constexpr std::array kTargets{Target{"code", runGuestCode, randomSeeds}};

}  // namespace

std::span<const Target> codeTargets() { return kTargets; }

}  // namespace glassbox::hardening
