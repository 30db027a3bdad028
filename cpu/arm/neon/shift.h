#pragma once

#include "cpu/arm/neon/lanes.h"

namespace glassbox::arm::neon {

// By an immediate: right by 1 up to the lane's width, and left by 0 up to one less.
using ImmediateShift = Value (*)(Lanes&, Value, unsigned count);

Value shiftRight(Lanes& b, Value x, unsigned count);
Value roundingShiftRight(Lanes& b, Value x, unsigned count);
Value shiftLeft(Lanes& b, Value x, unsigned count);
Value saturatingShiftLeft(Lanes& b, Value x, unsigned count);
Value signedToUnsignedShiftLeft(Lanes& b, Value x, unsigned count);

// These replace only the bits of `target` that the shifted lane covers.
Value shiftRightInto(Lanes& b, Value target, Value x, unsigned count);
Value shiftLeftInto(Lanes& b, Value target, Value x, unsigned count);
// To lanes half as wide, without saturating.
Value shiftRightNarrow(Lanes& b, Value x, unsigned count, bool rounds);

// Left by the signed low byte of each lane of `counts`, so a negative count shifts right.
Value shiftByLanes(Lanes& b, Value x, Value counts, bool rounds, bool saturates);

}  // namespace glassbox::arm::neon
