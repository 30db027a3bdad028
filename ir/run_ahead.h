#pragma once

#include "ir/op.h"
#include "ir/tlb_table.h"

namespace glassbox::ir {

constexpr bool runsAhead(Op op) { return op == Op::CopyAhead || op == Op::FillAhead; }

// Does what it can of CopyAhead or FillAhead within pages that the TLB holds, and returns the count.
u64 runAhead(Op op, const TlbTable& tlb, u64 to, u64 source, u64 maxCount, unsigned elementBytes);

}  // namespace glassbox::ir
