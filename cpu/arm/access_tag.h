#pragma once

#include <bit>

#include "ir/access.h"

namespace glassbox::arm {

// What we keep in ir::AccessMode::tag.
struct AccessTag {
    u16 elementLog2 : 3 = 0;      // Device memory demands this alignment.
    u16 zeroesBlock : 1 = 0;      // Part of DC ZVA, which Device memory refuses.
    u16 addressRegister : 5 = 0;  // DC ZVA's operand, which a fault reports in place of the address.
    u16 unused : 7 = 0;

    static AccessTag of(ir::AccessMode mode) { return std::bit_cast<AccessTag>(static_cast<u16>(mode.tag)); }
    ir::AccessMode toMode() const { return {.tag = std::bit_cast<u16>(*this)}; }
};

}  // namespace glassbox::arm
