#pragma once

#include "emu/machine/machine.h"

namespace glassbox::devices {

// A CPU with every feature and flat RAM, for tests of instructions and for the library. There are no devices.
struct BareBoard {
    static constexpr std::array<std::string_view, 6> kIsas{"a64", "a32", "t32", "x86-64", "x86-32", "x86-16"};
    static constexpr u64 kMostFlatBytes = u64{32} << 30;
    // In user mode there is no other memory. The program starts at its base.
    static constexpr u64 kRamBase = 0x1'0000;
    static constexpr u64 kRamBytes = 0x2'0000;
    // In real mode RAM starts at 0.
    static constexpr u64 kRealModeRamBytes = 16 << 20;
    // So it does for a privileged program, which starts at kRamBase too.
    static constexpr u64 kPrivilegedRamBytes = 1 << 20;

    // x86-64, x86-32, a64, a32 and t32 run in user mode, and x86-16 in real mode.
    std::string_view isa;
    bool masksA20 = false;
    // Each Machine::boot() resets the CPU and then calls this.
    std::function<void()> load;
    // If given, RAM has this size and starts at 0, and every address is mapped.
    std::optional<u64> flatBytes;
    // The program starts in ring 0, at EL1 or in Supervisor mode. Only x86-64 has paging on, and maps each
    // address to itself.
    bool isPrivileged = false;

    std::unique_ptr<emu::Machine> build(const emu::EngineOptions& options) const;
    // The exception's vector, or on Arm its class.
    static u64 numberOf(const emu::Cpu& cpu, const emu::ExceptionRecord& exception);
    // Takes a user program's CPU back to the instruction that raised the exception.
    static void unwind(emu::Cpu& cpu, const emu::ExceptionRecord& exception);
};

}  // namespace glassbox::devices
