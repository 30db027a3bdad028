#pragma once

#include <span>

#include "ir/integers.h"

namespace glassbox::devices {

// Whether a file with no header starts as an A64 program does, rather than as text, filler or noise.
bool startsWithA64Code(std::span<const u8> head);
// The same for A32. Ask this first, since a table of A32 branches is A64 code too.
bool startsWithA32Code(std::span<const u8> head);

}  // namespace glassbox::devices
