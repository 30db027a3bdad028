#pragma once

#include "ir/integers.h"

namespace glassbox::emu {

// How an instruction hands on control. See Lifter.
enum class FlowKind : u8 { Next, Jump, Branch, Call, Return, Leave, LeaveIf, Trap };

}  // namespace glassbox::emu
