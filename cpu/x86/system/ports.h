#pragma once

#include "cpu/x86/translator.h"

namespace glassbox::x86 {

// The operand size, but 32 bits at most.
Type portSize(const Translator& t);
// Checks IOPL and the I/O bitmap for the i16 `number`, and returns a `ptr.io`.
Value checkedPort(Translator& t, Value number);

}  // namespace glassbox::x86
