#pragma once

#include <exception>

#include "ir/host_memory.h"
#include "ir/meter.h"

namespace glassbox::ir::jit {

struct SiteTable;

// What a thread needs for itself to run generated code. Several may run at once, each in a lane of its own.
struct Lane {
    explicit Lane(Meter& itsMeter);

    // Generated code has a stack of its own, which mirrors the guest's calls.
    HostMemory stack;
    u8* stackTop;
    Meter* meter;
    const SiteTable* sites = nullptr;
    // That of the instructions in Context::keyId, which TlbTable::CodeEntry::entryPoints is spaced by.
    unsigned alignmentLog2 = 0;
    unsigned victimHits = 0;
    bool mayHaveStored = false;  // See Jit::Result.
    std::exception_ptr failure;  // An exception cannot unwind through generated code, so it waits here.
};

}  // namespace glassbox::ir::jit
