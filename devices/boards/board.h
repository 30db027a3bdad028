#pragma once

#include <string>

#include "emu/char_sink.h"
#include "emu/machine.h"

namespace glassbox::devices {

struct DriveConfig {
    std::string path;  // Empty for a CD-ROM drive with no disc.
    bool isCdrom = false;
    bool isReadOnly = false;
    bool isKnownRaw = false;  // The user says so, whatever it looks like.
};
using Drives = std::array<std::optional<DriveConfig>, 4>;

struct PortRange {
    u32 first, count;
};

struct VirtioSerialConfig {
    bool isLegacy = true;
    bool isTestDevice = false;  // Its port leads to the testdev chardev instead of `output`.
    emu::CharSink* output = nullptr;
};

struct SemihostingConfig {
    bool servesUserSpace = false;
    std::string commandLine;
    emu::CharSink *console = nullptr, *output = nullptr, *errors = nullptr;
};

inline constexpr std::string_view kBootLetters = "acdn";  // Floppy, hard disk, CD-ROM and network.

// What the user asks of a board. An empty string was not given.
struct BoardConfig {
    std::string cpu;
    u64 ramBytes = 128 << 20;
    std::string kernel;
    std::string initrd;
    std::string commandLine;
    std::string bios;
    emu::EngineOptions engine;
    bool hasPciTestDevice = false;

    // virt
    bool hasHighMemory = true;  // Without it, everything lies below 4 GiB.
    std::string dtb;
    std::string dumpDtb;  // Each boot writes its device tree to this file.
    std::optional<VirtioSerialConfig> virtioSerial;
    std::optional<SemihostingConfig> semihosting;

    // pc
    std::vector<std::string> firmwareFolders;
    Drives drives;
    std::string bootOrder = "cad";
    bool hasBootMenu = false;
    bool hasVga = true;
    bool hasSerialConsole = false;  // The firmware copies its screen to the serial port.
    emu::CharSink* debugConsole = nullptr;
    u16 debugConsolePort = 0xe9;
    std::optional<PortRange> debugExit;
    bool hasPcTestDevice = false;
};

// A name for glassbox-system-*.
struct System {
    std::string_view name;
    std::string_view defaultCpu;
};

struct Board {
    std::string_view name;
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
};

// The first is the default.
std::span<const Board> boards();

}  // namespace glassbox::devices
