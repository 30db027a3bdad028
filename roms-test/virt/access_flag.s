// Maps a block without setting its access flag.
.include "virt.inc"

main:
    ldr     x0, =SCRATCH
    ldr     x1, =0x40000001
    str     x1, [x0, 8]
    msr     ttbr0_el1, x0
    mov     x0, 25                      // T0SZ: walks start at level 1.
    msr     tcr_el1, x0
    mrs     x0, sctlr_el1
    orr     x0, x0, 1
    msr     sctlr_el1, x0
    isb
