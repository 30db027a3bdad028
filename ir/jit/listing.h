#pragma once

#include <string>
#include <vector>

#include "ir/region.h"

namespace glassbox::ir {

struct HostInstruction {
    Value op;  // That it was emitted for.
    u32 position;
    std::string text;
    bool isCold;
};

// What the JIT makes of a region: the hot code, then the cold. Positions count from the region's entry.
// Throws std::length_error as Jit::compile() does.
std::vector<HostInstruction> listHostCode(const Region& region);

}  // namespace glassbox::ir
