#pragma once

#include "ir/type.h"

namespace glassbox::ir {

// The values of AccessMode::space. GCC 12 cannot convert braces to a struct with a bit-field of enum type.
struct Space {
    static constexpr u16 kData = 0;  // Through a `ptr`.
    static constexpr u16 kCode = 1;  // The same, for a load within one page that needs execute permission.
    static constexpr u16 kPort = 2;  // Through a `ptr.io`.
    static constexpr u16 kPhysical = 3;  // Through a `ptr.phys`.
};

constexpr u16 spaceOf(Type pointer) {
    return pointer == PtrIo ? Space::kPort : (pointer == PtrPhys ? Space::kPhysical : Space::kData);
}

// What a load or store asks for, beyond its address and type.
struct AccessMode {
    u16 alignLog2 : 3 = 0;       // The address must be a multiple of 2^alignLog2, or the access faults.
    u16 otherPrivilege : 1 = 0;  // Arm's unprivileged accesses, and x86's implicit supervisor ones.
    u16 forWrite : 1 = 0;        // A load that needs write permission too: the first half of an atomic.
    u16 space : 2 = Space::kData;
    u16 tag : 9 = 0;  // The front end's own; it comes back with a fault.

    bool usesDataTlb() const { return space == Space::kData; }
};
static_assert(sizeof(AccessMode) == sizeof(u16));

struct Access {
    u64 address = 0;
    u8 bytes = 0;
    bool isStore = false;
    AccessMode mode;

    bool needsWrite() const { return isStore || mode.forWrite != 0; }
    bool isAligned() const { return (address & lowMask(mode.alignLog2)) == 0; }
};

enum class AccessResult : u8 {
    Done,
    Faulted,  // The CPU has an exception pending.
    Watched,  // A debugger stops before the instruction. Nothing has happened, and nothing is pending.
};

// Serves the accesses that miss the TLB.
class MemoryPort {
public:
    virtual ~MemoryPort() = default;

    virtual AccessResult access(const Access& access, void* data) = 0;
    // Does the access only if it takes no time of its own, and leaves all code and cached translations valid.
    // On false, nothing that the guest can see has happened. It uses no host floating point.
    virtual bool accessQuietly(const Access& access, void* data) = 0;
    // For a helper that has changed the privilege or the page tables in use, and has accesses still to make.
    virtual void refresh() = 0;
};

}  // namespace glassbox::ir
