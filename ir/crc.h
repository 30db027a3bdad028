#pragma once

#include "ir/integers.h"

namespace glassbox::ir {

// Reflected polynomials, for the op crc32.
inline constexpr u32 kEthernetPolynomial = 0xedb88320;
inline constexpr u32 kCastagnoliPolynomial = 0x82f63b78;

}  // namespace glassbox::ir
