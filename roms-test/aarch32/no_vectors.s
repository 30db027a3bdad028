// A classic mistake: floating point is used while it is off, and with no vector table.
.include "common.inc"

.thumb
.type _start, %function
_start:
    vadd.f32 s0, s1, s2
