#pragma once

#include <array>
#include <span>
#include <string_view>

#include "cpu/arm/control_bits.h"

namespace glassbox::arm {

// What sets one CPU apart from another. All have AArch32 at EL0, FP, Advanced SIMD and integer division.
struct Model {
    std::string_view name;
    std::string_view compatible;  // For the device tree.
    u32 midr;
    u32 cacheType;                  // CTR_EL0
    std::array<u32, 3> cacheSizes;  // CCSIDR_EL1 for the L1 data, L1 instruction and L2 caches.
    unsigned physicalAddressBits;
    bool hasAarch64;               // Without it, EL1 is in AArch32.
    bool isArmv8;                  // With CRC32 and the crypto extension.
    bool isCortex;                 // Has the Cortex-A IMPLEMENTATION DEFINED registers.
    bool hasAtomics;               // FEAT_LSE
    bool hasHalves;                // FEAT_FP16
    bool hasGicRegisters = false;  // A board with a GICv3 sets it.
    // It has the mistakes that docs/reference/arm.md lists for boards of revision 2, as recordings need.
    bool hasErrata = false;

    // The bits of FPCR, and so of FPSCR's controls, that can be set.
    u32 fpcrBits() const { return 0x1f << kFpcrControlShift | (hasHalves ? 1 << kFpcrFz16Bit : 0); }
    // MVFR0 to MVFR2, and FPSID.
    std::array<u32, 3> mediaFeatures() const;
    u32 fpsid() const;
};

std::span<const Model> models();
// Null if no model has that name.
const Model* findModel(std::string_view name);

}  // namespace glassbox::arm
