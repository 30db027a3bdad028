// Each CPU works by itself at EL0, under timer interrupts, and now and then meets the others in memory. It
// prints "ok" unless it sees what the architecture forbids. What the CPUs have seen of each other stays in x19,
// so that a digest depends on the order in which they met.
.include "virt.inc"
.equ CPU_ON, 0xc4000003
.equ CPU_OFF, 0x84000002
.ifndef TICK
.equ TICK, 20000
.equ ROUNDS, 400
.endif
.equ WORK, 20000
.equ TABLE, SCRATCH
.equ SHARED, 0x80200000                 // Where EL0 sees the RAM after SCRATCH.
.equ COUNT, 0
.equ STAMP, 8
.equ DATA, 16
.equ BOUNDARY, 0x2000 - 8               // Each CPU has two pages after the shared one, and a pair of words across them.
.equ OWN_STAMP, -8                      // From that pair.

// A time that any CPU has published is not in the future. It leaves the present in x3.
.macro check_time place:vararg
    ldr     x2, \place
    dsb     sy
    isb
    mrs     x3, cntvct_el0
    cmp     x3, x2
    mov     x0, 1
    b.lo    finish
.endm

main:
    ldr     x0, =TABLE
    ldr     x1, =0x00000405             // Device memory
    ldr     x2, =0x40000701             // Normal memory for EL1
    ldr     x3, =0x40000741             // The same for EL0
    stp     x1, x2, [x0]
    str     x3, [x0, 16]
    mov     x27, 0
1:  add     x27, x27, 1                 // It counts the CPUs.
    mov     x1, x27
    adr     x2, enter
    mov     x3, x27
    psci    CPU_ON
    cbz     x0, 1b
    mov     x0, 0

enter:
    mov     x28, x0
    ldr     x0, =TABLE
    msr     ttbr0_el1, x0
    ldr     x0, =0x800019               // Walks start at level 1, and there is no upper half.
    msr     tcr_el1, x0
    mov     x0, 0xff
    msr     mair_el1, x0
    mov     x0, 2                       // EL0 may read the counter.
    msr     cntkctl_el1, x0
    isb
    mrs     x0, sctlr_el1
    mov     x1, 0x1005
    orr     x0, x0, x1
    msr     sctlr_el1, x0
    isb
    enable_interrupt VIRTUAL_TIMER_IRQ
    msr     daifset, 2
    adr     x0, vectors
    msr     vbar_el1, x0
    start_timer TICK
    adr     x0, user
    eor     x0, x0, 0xc0000000          // As EL0 sees it.
    msr     elr_el1, x0
    msr     spsr_el1, xzr
    eret

user:
    ldr     x23, =SHARED
    mov     x24, BOUNDARY
    add     x25, x23, x24               // CPU 0's pair
    add     x24, x25, x28, lsl 13       // Its own
    mov     x26, ROUNDS
round:
    mov     x1, WORK
1:  add     x19, x19, x19, lsl 5
    eor     x19, x19, x1
    stp     x19, x1, [x24]
    tst     x1, 0xff
    b.ne    5f
    mrs     x2, cntvct_el0
    str     x2, [x24, OWN_STAMP]
5:  subs    x1, x1, 1
    b.ne    1b

    // Reading only the second word takes just that page from its writer, which then stores half a pair.
    tbz     x26, 0, 2f
    check_time [x25, OWN_STAMP]
    ldr     x2, [x25]
    add     x19, x19, x2
2:  ldr     x2, [x25, 8]
    add     x19, x19, x2

    check_time [x23, STAMP]
    str     x3, [x23, STAMP]

    // Message passing: DATA is raised before COUNT, so it is never seen to be behind.
    add     x4, x23, DATA
3:  ldxr    x2, [x4]
    add     x2, x2, 1
    stxr    w3, x2, [x4]
    cbnz    w3, 3b
    dmb     sy
4:  ldxr    x2, [x23]
    add     x2, x2, 1
    stxr    w3, x2, [x23]
    cbnz    w3, 4b
    dmb     sy
    ldr     x3, [x23, DATA]
    cmp     x3, x2
    b.lo    finish
    subs    x26, x26, 1
    b.ne    round
    mov     x0, 0
finish:
    svc     0

// With x0 as the verdict. CPU 0 waits until no increment is missing.
exit:
    cbnz    x0, failure
    cbz     x28, 1f
    psci    CPU_OFF
1:  mov     x0, ROUNDS
    mul     x0, x0, x27
2:  yield
    ldr     x1, [x23, COUNT]
    cmp     x0, x1
    b.ne    2b
    print   "ok\n"
    psci    SYSTEM_OFF
failure:
    print   "forbidden\n"
    psci    SYSTEM_OFF

handler:
    mrs     x22, elr_el1
    add     x19, x19, x22
    start_timer TICK
    end_interrupt
    .ltorg

    .balign 0x800
vectors:
    .skip   0x400
    b       exit
    .balign 0x80
    ldr     x21, =GICC
    ldr     w20, [x21, GICC_IAR]
    b       handler
