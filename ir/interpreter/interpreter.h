#pragma once

#include "ir/interpreter/program.h"

namespace glassbox::ir {

// Starts with Context::pc in the region's page. Stops early, before an instruction, when the budget is spent
// or a stop is requested; a region that defers state stops only at checkpoints.
Stop interpret(const Program& program, Context& context);

}  // namespace glassbox::ir
