// CPU 0 starts CPU 1, and each counts in x19 and prints its number. Then CPU 0 powers off.
.include "virt.inc"
.equ CPU_ON, 0xc4000003
.equ CPU_OFF, 0x84000002
.equ AFFINITY_INFO, 0xc4000004
.equ ROUNDS, 200000

main:
    mov     x1, 1
    adr     x2, secondary
    mov     x3, '1'
    psci    CPU_ON
    mov     x0, '0'
    bl      work
1:  yield
    mov     x1, 1
    mov     x2, 0
    psci    AFFINITY_INFO
    cbz     x0, 1b
    psci    SYSTEM_OFF

secondary:
    bl      work
    psci    CPU_OFF

work:
    ldr     x20, =ROUNDS
count:
    add     x19, x19, 1
    cmp     x19, x20
    b.ne    count
report:
    put     w0
    ret
