#pragma once

#include <array>
#include <span>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::arm {

// What sets one CPU apart from another. All have FP, Advanced SIMD, CRC32 and the crypto extension.
struct Model {
    std::string_view name;
    std::string_view compatible;  // For the device tree.
    u32 midr;
    u32 cacheType;                  // CTR_EL0
    std::array<u32, 3> cacheSizes;  // CCSIDR_EL1 for the L1 data, L1 instruction and L2 caches.
    unsigned physicalAddressBits;
    bool isCortex;    // Has the Cortex-A IMPLEMENTATION DEFINED registers.
    bool hasAtomics;  // FEAT_LSE
    bool hasHalves;   // FEAT_FP16
};

std::span<const Model> models();
// Null if no model has that name.
const Model* findModel(std::string_view name);

}  // namespace glassbox::arm
