#pragma once

#include "cpu/x86/fault.h"
#include "cpu/x86/state.h"

namespace glassbox::x86 {

// The fault that a trapCode() stands for, with its reason taken from the state in which it was raised.
Fault faultOfTrap(u64 code, const State& state);

}  // namespace glassbox::x86
