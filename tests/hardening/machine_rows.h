#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ir/integers.h"

namespace glassbox::hardening {

// One write of 32 bits or fewer, with which a driver would bring a device up.
struct SetUpWrite {
    std::string_view part;  // Its name in the machine, or kRam.
    u64 offset;             // Among the part's registers, or from the start of RAM.
    u32 value;
    unsigned bytes = 4;
};
inline constexpr std::string_view kRam;

// A machine whose devices are fuzzed. It has 2 MiB of RAM, and its flags may name a file `disk` of 64 KiB.
struct MachineRow {
    std::string_view name;
    std::string_view flags;
    // The beginnings of the names of the parts that get all accesses. With none, the machine also has a set
    // of common devices, and every part gets some.
    std::vector<std::string_view> parts;
    // These are done first, and the fuzzer repeats them later, also with other values. The fuzzer favours the
    // first 256 bytes of each of RAM's first 16 pages, both in what it overwrites and in the addresses that
    // it makes up, so rings and descriptors belong there.
    std::vector<SetUpWrite> setUp;

    bool isVirt() const { return flags.starts_with("-M virt"); }
    u64 ramBase() const { return isVirt() ? 0x4000'0000 : 0; }
    u64 pciMemory() const { return isVirt() ? 0x1000'0000 : 0xe000'0000; }
};

std::vector<MachineRow> storageRows();
// All of them, or only the one that $GLASSBOX_FUZZ_ROW names.
std::span<const MachineRow> machineRows();

}  // namespace glassbox::hardening
