#pragma once

#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

struct RamPatch {
    u64 ramOffset;
    std::vector<u8> bytes;
};

}  // namespace glassbox::emu
