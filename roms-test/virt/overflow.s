// Clears one word more than its buffer has, and notices long afterwards. For the tests of going back.
.include "virt.inc"

main:
    ldr     x0, =SCRATCH
    mov     sp, x0
    adr     x1, limit
    mov     w2, 100
set_limit:
    str     w2, [x1]
    mov     x23, 0x2300
    bl      dawdle
    adr     x1, buffer
    mov     x2, 5
culprit:
    str     wzr, [x1], 4
    subs    x2, x2, 1
    b.ne    culprit
    print   "cleared\n"
last_change:
    add     x23, x23, 1
call:
    bl      dawdle
check:
    ldr     w0, limit
    cbnz    w0, 1f
    print   "corrupt\n"
1:  psci    SYSTEM_OFF

dawdle:
    ldr     x3, =5000000
2:  subs    x3, x3, 1
    b.ne    2b
    ret

.ltorg
buffer:
    .skip   16
limit:
    .word   0
