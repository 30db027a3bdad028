#pragma once

#include "frontend/conform/test.h"

namespace glassbox::conform {

// Makes the test's code from its assembly text, with the GNU binutils that are installed for its instruction
// set. Any literals go into the initial RAM, after the code. Throws InputError.
void assemble(Test& test);

}  // namespace glassbox::conform
