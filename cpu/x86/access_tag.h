#pragma once

#include "ir/integers.h"

// The bits of ir::AccessMode::tag, which say what a failed access raises.
namespace glassbox::x86::access_tag {

inline constexpr u16 kStack = 1;       // An address that is not canonical raises #SS instead of #GP.
inline constexpr u16 kChecksUser = 2;  // Misalignment raises #AC instead of #GP.

}  // namespace glassbox::x86::access_tag
