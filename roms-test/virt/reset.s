// Resets twice, then powers off. It spoils its own image each time, so only a real reboot prints "boot" again.
.include "virt.inc"

main:
    adr     x1, spoilt
    ldr     w2, [x1]
    cbnz    w2, 1f
    str     w1, [x1]
    print   "boot\n"
    ldr     x1, =SCRATCH
    ldr     w2, [x1]
    add     w2, w2, 1
    str     w2, [x1]
    cmp     w2, 3
    b.eq    1f
    psci    SYSTEM_RESET
    print   "still running\n"
1:  psci    SYSTEM_OFF

spoilt:
    .word   0
