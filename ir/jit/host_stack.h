#pragma once

#include "ir/context.h"
#include "ir/float_stack.h"

// Generated code keeps the guest's float stack in the host's x87, with every exception masked, from the first
// command that it runs there until C++ needs the stack. Meanwhile only the control word and C0, C2 and C3 are
// up to date in guest state. Frame::hostHoldsStack tells which is the case.
namespace glassbox::ir::jit {

// Each does nothing if the stack is there already.
void moveStackToHost(Context& context, const StateLayout& layout);
stack::State& moveStackToState(Context& context, const StateLayout& layout);

// Intel's manual has FCOMI clear C1, where the float stack keeps it.
bool hostOrderKeepsC1();

}  // namespace glassbox::ir::jit
