// Two CPUs hand out tickets with no lock, between stretches of other work. Two of them get the same ticket if a
// turn ends between the load and the store, and the other CPU then draws one. It prints "ok" or "duplicate".
.include "virt.inc"
.equ CPU_ON, 0xc4000003
.equ CPU_OFF, 0x84000002
.equ AFFINITY_INFO, 0xc4000004
.equ TICKETS, 40
.equ WORK, 100

main:
    mov     x1, 1
    adr     x2, secondary
    psci    CPU_ON
    bl      work
1:  yield
    mov     x1, 1
    mov     x2, 0
    psci    AFFINITY_INFO
    cbz     x0, 1b
    ldr     x0, [x19]
    cmp     x0, 2 * TICKETS
    b.ne    2f
    print   "ok\n"
    psci    SYSTEM_OFF
2:  print   "duplicate\n"
    psci    SYSTEM_OFF

secondary:
    bl      work
    psci    CPU_OFF

work:
    ldr     x19, =SCRATCH
    mov     x20, TICKETS
1:  mov     x1, WORK
2:  subs    x1, x1, 1
    b.ne    2b
    ldr     x0, [x19]
    add     x0, x0, 1
    str     x0, [x19]
    subs    x20, x20, 1
    b.ne    1b
    ret
