#pragma once

#include "ir/op.h"
#include "ir/type.h"

namespace glassbox::ir {

// LLVM's rules for which types a cast may go between.
bool isValidCast(Op op, Type from, Type to);

}  // namespace glassbox::ir
