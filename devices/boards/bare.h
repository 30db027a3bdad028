#pragma once

#include "emu/machine.h"

namespace glassbox::devices {

// A CPU with every feature, running a user program in a little flat RAM. There are no devices.
struct BareBoard {
    static constexpr u64 kRamBase = 0x1'0000;  // Where the program starts, too.
    static constexpr u64 kRamBytes = 0x2'0000;

    // `isa` is named as in case files. Returns null if no CPU implements it. The RAM above is at offset 0,
    // and each Machine::boot() clears it and resets the CPU.
    static std::unique_ptr<emu::Machine> build(std::string_view isa, const emu::EngineOptions& options);
};

}  // namespace glassbox::devices
