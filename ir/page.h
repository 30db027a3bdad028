#pragma once

#include "ir/integers.h"

namespace glassbox::ir {

// The unit in which memory is translated and watched, whatever size the guest's own pages have.
inline constexpr unsigned kPageShift = 12;
inline constexpr u64 kPageSize = u64{1} << kPageShift;
inline constexpr u64 kPageOffsetMask = kPageSize - 1;

}  // namespace glassbox::ir
