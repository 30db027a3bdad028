// A classic mistake: the MMU goes on while DACR still denies every domain.
.include "common.inc"

_start:
    li r0, 0x40100000 + 4 * 0x400
    li r1, 0x40000c0e
    str r1, [r0]
    set ttbr0, 0x40100000
    flip sctlr, 1
    b .
