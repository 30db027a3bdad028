#pragma once

#include "ir/jit/lowering.h"

namespace glassbox::ir::jit {

// Where a block with parameters or several predecessors will expect its values: as near as can be to where
// they are on this edge, the first to arrive.
Registers::State chooseEntryState(Lowering& lowering, const Edge& edge);

// Moves the edge's arguments, and the values that live on, to where `expected` has them.
void emitEdgeMoves(Lowering& lowering, const Edge& edge, const Registers::State& expected);

}  // namespace glassbox::ir::jit
