#pragma once

#include <string>

#include "emu/char_sink.h"
#include "emu/machine.h"

namespace glassbox::devices {

// What the user asks of a board. An empty string was not given.
struct BoardConfig {
    std::string cpu;
    u64 ramBytes = 128 << 20;
    std::string kernel;
    std::string initrd;
    std::string commandLine;
    std::string dtb;
    std::string dumpDtb;  // Each boot writes its device tree to this file.
    emu::EngineOptions engine;
};

struct Board {
    std::string_view name;
    std::string_view description;
    std::string_view architecture;
    std::string_view programSuffix;  // Of glassbox-system-*.
    u64 maxRamBytes;
    std::string_view defaultCpu;
    std::vector<std::string_view> (*cpuNames)();
    // The CPU is one of cpuNames(). Files are read at each Machine::boot(), which throws InputError for them.
    std::unique_ptr<emu::Machine> (*build)(const BoardConfig& config, emu::CharSink& serial);
};

std::span<const Board> boards();

}  // namespace glassbox::devices
