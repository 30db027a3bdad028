// Exception entry: vectors, link values, masks, and what each kind reports.
.include "checks.inc"

.set GICD, 0x08000000
.set GICC, 0x08010000
.set IT_BITS, 0x0600fc00

define dbgdscr, c0, c2, 2, p14
define dbgbvr0, c0, c0, 4, p14
define dbgbcr0, c0, c0, 5, p14
define dbgwvr0, c0, c0, 6, p14
define dbgwcr0, c0, c0, 7, p14
define dbgoslar, c1, c0, 4, p14

.macro refuses_user instruction:vararg
    try USR
    \instruction
    catch UNDEFINED, 1b + 4
.endm

main:
    cpsie af
    try
    udf #0
    catch UNDEFINED, 1b + 4
    expect r7, I | UND, 0x3ff
    try USR, thumb
    udf.w #0
    catch UNDEFINED, 1b + 2
    expect r6, T | USR, 0x3f
    try USR
    svc #1
    catch CALL, 1b + 4

// An SVC has finished, so its SPSR has the next instruction's IT state. An abort's has its own.
    try USR, thumb
    cmp r0, r0
    ite eq
    svceq #1
    movne r0, r0
    catch CALL, 1b + 6
    expect r6, 0x1800, IT_BITS
    li r0, DATA + 1
    cpsie af
    try SVC, thumb
    cmp r0, r0
    ite eq
    ldmeq r0!, {r1, r2}
    movne r0, r0
    catch_data_abort 0x001, DATA + 1, 0xe0f
    expect r5, 1b + 12
    expect r6, 0x0c00, IT_BITS
    expect r7, A | I | ABT, 0x3ff
    expect r0, DATA + 1

    try SVC, thumb
    bkpt #1
    catch PREFETCH_ABORT, 1b + 4
    expect_in ifsr, 0x002
    li r0, 0x0b000000
    try
    str r1, [r0]
    catch_data_abort 0x808, 0x0b000000, 0xe0f

// SCTLR.EE and TE choose the handler's byte order and instruction set.
    flip sctlr, 1 << 25
    try
    catch_nothing
    expect r7, E, E
    flip sctlr, 1 << 25 | 1 << 30
    set vbar, thumb_vectors
    try
    udf #0
    catch 0x55
    flip sctlr, 1 << 30
    set vbar, vectors

// What User mode may not do is undefined.
    refuses_user get midr, r0
    refuses_user put tpidruro, r0
    refuses_user get tpidrprw, r0
    refuses_user put tlbiall, r0
    refuses_user hvc 0
    refuses_user mrrc p15, 1, r0, r1, c14
    refuses_user get cntv_ctl, r0
    set tpidruro, 0x1234
    set cntkctl, 1 << 1
    try USR
    get tpidruro, r0
    put tpidrurw, r0
    mrrc p15, 1, r1, r2, c14
    catch_nothing
    expect_in tpidrurw, 0x1234

// Floating point needs both CPACR and FPEXC.EN.
    try
    vmrs r0, fpexc
    catch UNDEFINED
    set cpacr, 0x5 << 20
    try
    vadd.f32 s0, s0, s0
    catch UNDEFINED
    mov r0, #1 << 30
    vmsr fpexc, r0
    try
    vadd.f32 s0, s0, s0
    catch_nothing
    try USR
    vadd.f32 s0, s0, s0
    catch UNDEFINED

// The virtual timer's interrupt waits while it is masked, and comes once it is not.
    poke GICD, 1
    poke GICD + 0x100, 1 << 27
    poke GICC + 4, 0xff
    poke GICC, 1
    set cntv_tval, 100
    set cntv_ctl, 1
    wfi
    expect_in cntv_ctl, 0b101
    cpsie af
    try
    cpsie i
    b .
    catch INTERRUPT, 1b + 8
    expect r7, A | I | IRQ, 0x3ff
    poke GICC, 1 << 3 | 1
    try SVC, thumb
    mov.w r0, #I | SVC
    msr cpsr_c, r0
    b .
    catch FAST_INTERRUPT, 1b + 12
    expect r7, A | I | F | FIQ, 0x3ff
    set cntv_ctl, 0

// A hardware breakpoint and a watchpoint.
    set dbgoslar, 0
    set dbgdscr, 1 << 15
    set dbgbvr0, 2f
    set dbgbcr0, 0x1e7
    try USR
    nop
2:  nop
    catch PREFETCH_ABORT, 2b + 4
    expect_in ifsr, 0x002
    expect_in dbgdscr, 0b0001 << 2, 0x3c
    set dbgbcr0, 0
    set dbgwvr0, DATA
    set dbgwcr0, 0x1f7
    li r0, DATA
    try
    ldr r1, [r0]
    str r1, [r0]
    catch_data_abort 0x002, DATA, 0x60f
    expect r5, 1b + 12
    b finish

.balign 32
.thumb
thumb_vectors:
    udf.w #0
    mov.w r4, #0x55
    cps #SVC
    bx r10
