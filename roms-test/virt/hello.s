// Greets if x0 points to a device tree, and powers off.
.include "virt.inc"

main:
    ldr     w1, [x0]
    ldr     w2, =0xedfe0dd0
    cmp     w1, w2
    b.ne    1f
    print   "hello\n"
1:  psci    SYSTEM_OFF
