#pragma once

#include "ir/op.h"
#include "ir/type.h"

namespace glassbox::ir {

// LLVM's rules for which types a cast may go between. A decimal float converts to and from integers and the
// other decimal format, but not to a binary one.
bool isValidCast(Op op, Type from, Type to);
// Whether a valid cast keeps every bit and the address space, whatever its operand.
constexpr bool isNoopCast(Op op, Type from, Type to) {
    return op == Op::Bitcast || ((op == Op::PtrToInt || op == Op::IntToPtr) && from.bits() == to.bits());
}

// The casts that only cut or zero-fill.
constexpr bool isResize(Op op) {
    return op == Op::Trunc || op == Op::ZExt || op == Op::PtrToInt || op == Op::IntToPtr ||
           op == Op::AddrSpaceCast;
}

}  // namespace glassbox::ir
