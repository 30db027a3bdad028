// Makes a misaligned access with the MMU off, when all memory is Device memory.
.include "virt.inc"

main:
    ldr     x1, =SCRATCH + 4
    ldr     x0, [x1]
