// Runs a batch of cases from flash, on QEMU and on Glassbox alike. guest.h describes the batch.
// x20 to x28 are the guest's own, and no case touches them.

.equ BATCH, 0x40800000
.equ PSCI_SYSTEM_OFF, 0x84000008

.macro each_general action
    .irp name, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14
        \action \name
    .endr
.endm

.macro each_system action
    .irp name, sp_el0, elr_el1, spsr_el1, esr_el1, far_el1, par_el1, vbar_el1, mair_el1, tcr_el1, ttbr0_el1, ttbr1_el1
        \action \name
    .endr
    .irp name, cpacr_el1, cntkctl_el1, cntfrq_el0, contextidr_el1, tpidr_el0, tpidrro_el0, mdscr_el1, osdlr_el1
        \action \name
    .endr
    .irp n, 0_el1, 1_el1, 2_el1, 3_el1, 4_el1, 5_el1
        \action dbgbvr\n
        \action dbgbcr\n
    .endr
    .irp n, 0_el1, 1_el1, 2_el1, 3_el1
        \action dbgwvr\n
        \action dbgwcr\n
    .endr
.endm

.macro load name
    ldr \name, [x27], #8
.endm
.macro save name
    str \name, [x27], #8
.endm
.macro load_system name
    load x21
    msr \name, x21
.endm
.macro save_system name
    mrs x21, \name
    save x21
.endm
.macro spell name
    .ascii "\name "
.endm

vectors:
    cbz x28, start
    .rept 16
        mov x20, #(. - vectors) & ~0x7f
        b caught
        .balign 0x80
    .endr

start:
    mov x28, #BATCH
    add x28, x28, #8
next:
    mov x21, #BATCH
    str x28, [x21]
    mov x27, x28
    bl exchange_memory
    dsb sy
    tlbi vmalle1
    ic iallu
    dsb sy
    clrex
    msr cntp_cval_el0, xzr
    msr cntv_cval_el0, xzr
    each_general load
    each_system load_system
    load x21
    mov sp, x21
    load_system oslar_el1
    isb
    load_system sctlr_el1
    isb
    eret

// The vectors may be in the upper half, with the lower one switched off by TCR_EL1.EPD0.
caught:
    mrs x21, tcr_el1
    tbz x21, #7, 1f
    bic x21, x21, #1 << 7
    msr tcr_el1, x21
    isb
1:  mov x21, #at_home - vectors
    br x21
at_home:
    mrs x22, sctlr_el1
    bic x21, x22, #1
    msr sctlr_el1, x21
    isb
    mov x27, x28
    bl exchange_memory
    each_general save
    each_system save_system
    mov x21, sp
    save x21
    mrs x21, oslsr_el1
    ubfx x21, x21, #1, #1
    save x21
    save x22
    save x20
    mrs x22, daif  // Without NZCV, which SPSR has, and which QEMU clears on entry.
    .irp part, currentel, spsel
        mrs x21, \part
        orr x22, x22, x21
    .endr
    save x22
    mov x28, x27
    b next

exchange_memory:
    load x23
    cbz x23, finish
1:  ldp x24, x25, [x27], #16
    ldr x26, [x24]
    str x25, [x24]
    stur x26, [x27, #-8]
    sub x23, x23, #1
    cbnz x23, 1b
    ret

finish:
    ldr w0, =PSCI_SYSTEM_OFF
    hvc #0
    .ltorg

.org 0x2000
    each_general spell
    each_system spell
    .ascii "sp_el1 oslar_el1 sctlr_el1 vector pstate"
