#pragma once

#include "devices/boards/board_config.h"
#include "emu/machine/machine.h"

namespace glassbox::devices {

// A name for glassbox-system-*.
struct System {
    std::string_view name;
    std::string_view defaultCpu;
};

struct Board {
    std::string_view name;
    std::string_view family;       // The boards of one take the same flags and CPUs.
    std::string_view aliasPrefix;  // QEMU's names for versions of it are this and a number.
    std::string_view description;
    std::array<std::string_view, 2> architectures;  // Of the kernels that it takes.
    std::span<const System> systems;                // The first is the default.
    u64 maxRamBytes;
    std::vector<std::string_view> (*cpuNames)();
    // Takes a name from cpuNames() and what follows it in -cpu. Throws InputError with the cause alone.
    void (*checkCpu)(std::string_view text);
    // The system that the CPU and the guest's files call for, given the one that was named, if any.
    const System& (*fitSystem)(BoardConfig& config, const System* named);
    // Kernels are read at each Machine::boot(). Both it and this throw InputError for a bad file.
    std::unique_ptr<emu::Machine> (*build)(const BoardConfig& config, emu::CharSink& serial);

    bool isNamed(std::string_view text) const;
};

// The first is the default.
std::span<const Board> boards();

// For a board to fill.
std::unique_ptr<emu::Machine> makeMachine(u64 ramBytes, const BoardConfig& config);

}  // namespace glassbox::devices
