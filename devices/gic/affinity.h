#pragma once

#include <optional>

#include "ir/integers.h"

// The Aff fields of each CPU's MPIDR. An SGI of a GICv3 reaches up to sixteen CPUs that differ only in Aff0
// (IHI 0069, 12.2.21), so Aff1 counts groups of sixteen, as in QEMU.
namespace glassbox::devices {

inline constexpr unsigned kCpusOfAnAffinityGroup = 16;

constexpr u32 affinityOf(unsigned cpu) {
    return cpu / kCpusOfAnAffinityGroup << 8 | cpu % kCpusOfAnAffinityGroup;
}

constexpr std::optional<unsigned> cpuWithAffinity(u64 affinity, unsigned cpuCount) {
    const unsigned cpu =
        bitField(affinity, 8, 8) * kCpusOfAnAffinityGroup + affinity % kCpusOfAnAffinityGroup;
    return cpu < cpuCount && affinityOf(cpu) == affinity ? std::optional{cpu} : std::nullopt;
}

}  // namespace glassbox::devices
