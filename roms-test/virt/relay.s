// Two CPUs pass a baton back and forth. Each waits for it in a loop that never yields. It prints "ok".
.include "virt.inc"
.equ CPU_ON, 0xc4000003
.equ CPU_OFF, 0x84000002
.equ PASSES, 2000

main:
    mov     x1, 1
    adr     x2, secondary
    psci    CPU_ON
    mov     x20, 0
    bl      run
    print   "ok\n"
    psci    SYSTEM_OFF

secondary:
    mov     x20, 1
    bl      run
    psci    CPU_OFF

// The baton is a count, and x20 the next value that this CPU waits for.
run:
    ldr     x19, =SCRATCH
1:  ldr     x0, [x19]
    cmp     x0, x20
    b.ne    1b
    add     x0, x0, 1
    str     x0, [x19]
    add     x20, x20, 2
    cmp     x20, PASSES
    b.lo    1b
    ret
