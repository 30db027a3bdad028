// Calls the kernel, with a vector table that it never filled.
.include "virt.inc"

main:
    adr     x0, vectors
    msr     vbar_el1, x0
    svc     0

    .balign 0x800
vectors:
    .skip   0x800
