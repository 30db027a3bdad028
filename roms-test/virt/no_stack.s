// Never sets its stack pointer, which its handler needs too.
.include "virt.inc"

main:
    adr     x0, vectors
    msr     vbar_el1, x0
    stp     x29, x30, [sp, -16]!

    .balign 0x800
vectors:
    .skip   0x200
    b       handler
handler:
    sub     sp, sp, 256
    stp     x0, x1, [sp]
