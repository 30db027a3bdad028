@ Runs a batch of cases from flash, on QEMU and on Glassbox alike. guest.h describes the batch.
@ r4 to r7 are the guest's own, and no case touches them.

.syntax unified
.arch armv7ve
.fpu vfpv4

.equ BATCH, 0x40800000
.equ PSCI_SYSTEM_OFF, 0x84000008
.equ HOME, 0x100
.equ FIQ, 0x11
.equ IRQ, 0x12
.equ SVC, 0x13
.equ ABT, 0x17
.equ UND, 0x1b
.equ SYS, 0x1f

.macro each_register action
    \action\()_mode SYS
    .irp n, 0, 1, 2, 3
        \action r\n, r\n
    .endr
    .irp name, r8, r9, r10, r11, r12, sp, lr
        banked \action, \name, usr
    .endr
    \action\()_mode FIQ
    .irp name, r8, r9, r10, r11, r12
        banked \action, \name, fiq
    .endr
    bank \action, FIQ, fiq
    bank \action, IRQ, irq
    bank \action, ABT, abt
    bank \action, UND, und
    bank \action, SVC, svc
    \action\()_system ttbcr, p15, c2, c0, 2
    \action\()_pair ttbr0, 0, c2
    \action\()_pair ttbr1, 1, c2
    \action\()_pair par, 0, c7
    \action\()_system cpacr, p15, c1, c0, 2
    \action\()_system dacr, p15, c3, c0, 0
    \action\()_system dfsr, p15, c5, c0, 0
    \action\()_system ifsr, p15, c5, c0, 1
    \action\()_system dfar, p15, c6, c0, 0
    \action\()_system ifar, p15, c6, c0, 2
    \action\()_system prrr, p15, c10, c2, 0
    \action\()_system nmrr, p15, c10, c2, 1
    \action\()_system vbar, p15, c12, c0, 0
    \action\()_system contextidr, p15, c13, c0, 1
    \action\()_system tpidrurw, p15, c13, c0, 2
    \action\()_system tpidruro, p15, c13, c0, 3
    \action\()_system cntfrq, p15, c14, c0, 0
    \action\()_system cntkctl, p15, c14, c1, 0
    \action\()_system dbgosdlr, p14, c1, c3, 4
    .irp n, 0, 1, 2, 3, 4, 5
        \action\()_system dbgbvr\n, p14, c0, c\n, 4
        \action\()_system dbgbcr\n, p14, c0, c\n, 5
    .endr
    .irp n, 0, 1, 2, 3
        \action\()_system dbgwvr\n, p14, c0, c\n, 6
        \action\()_system dbgwcr\n, p14, c0, c\n, 7
    .endr
.endm

.macro banked action, name, suffix
    \action \name\()_\suffix, \name
.endm

.macro bank action, mode, suffix
    \action\()_mode \mode
    \action sp_\suffix, sp
    \action lr_\suffix, lr
    \action\()_spsr spsr_\suffix
.endm

.macro load name, register
    ldr \register, [r6], #8
.endm
.macro load_mode mode
    cps #\mode
.endm
.macro load_spsr name
    load \name, r4
    msr spsr_fsxc, r4
.endm
.macro load_system name, coprocessor, crn, crm, opc2
    load \name, r4
    mcr \coprocessor, 0, r4, \crn, \crm, \opc2
.endm
.macro load_pair name, opc1, crm
    ldrd r4, r5, [r6], #8
    mcrr p15, \opc1, r4, r5, \crm
.endm

.macro save name, register
    str \register, [r6], #8
.endm
.macro save_mode mode
    cps #\mode
.endm
.macro save_spsr name
    mrs r4, spsr
    save \name, r4
.endm
.macro save_system name, coprocessor, crn, crm, opc2
    mrc \coprocessor, 0, r4, \crn, \crm, \opc2
    save \name, r4
.endm
.macro save_pair name, opc1, crm
    mrrc p15, \opc1, r4, r5, \crm
    strd r4, r5, [r6], #8
.endm

.macro spell name, rest:vararg
    .ascii "\name "
.endm
.macro spell_mode mode
.endm
.macro spell_spsr name, rest:vararg
    spell \name
.endm
.macro spell_system name, rest:vararg
    spell \name
.endm
.macro spell_pair name, rest:vararg
    spell \name
.endm

@ They may be high vectors, with the lower addresses switched off by TTBCR.PD0 or EPD0.
.macro vector_table
    .irp stub, 14f, 18f, 112f, 116f, 120f, 124f, 128f
        .balign 4
        b \stub
    .endr
    .irp offset, 4, 8, 12, 16, 20, 24, 28
1\offset:
        movw r4, #\offset
        b 2f
    .endr
2:  mrs r5, cpsr
    mrc p15, 0, r6, c2, c0, 2
    tst r6, #0x90
    beq 3f
    bic r6, r6, #0x90
    mcr p15, 0, r6, c2, c0, 2
    isb
3:  movw r6, #HOME
    bx r6
.endm

vectors:
    b start
    vector_table

@ Memory is safe to touch once SCTLR.M, DBGDSCR.MDBGen and CPSR.E are clear.
.org HOME
    mrc p15, 0, r6, c1, c0, 0
    bic r6, r6, #1
    mcr p15, 0, r6, c1, c0, 0
    mrc p14, 0, r6, c0, c2, 2
    bic r6, r6, #1 << 15
    mcr p14, 0, r6, c0, c2, 2
    isb
    msr cpsr_x, #0x100
    ldr r6, [r7]
    add r6, r7, r6, lsl #4
    add r6, r6, #8
    save vector, r4
    save cpsr, r5
    add r6, r6, #16
    each_register save
    save_system sctlr, p15, c1, c0, 0
    save_system dbgdscr, p14, c0, c2, 2
    mov r8, r6
    mov r6, r7
    bl exchange_memory
    mov r7, r8
    b next

start:
    ldr r7, =BATCH + 8
next:
    ldr r4, =BATCH
    str r7, [r4]
    mov r6, r7
    bl exchange_memory
    dsb
    mov r4, #0
    mcr p15, 0, r4, c8, c7, 0  @ TLBIALL
    mcr p15, 0, r4, c7, c5, 0  @ ICIALLU
    dsb
    clrex
    mcrr p15, 2, r4, r4, c14  @ CNTP_CVAL
    mcrr p15, 3, r4, r4, c14  @ CNTV_CVAL
    mov r4, #0xf << 20
    mcr p15, 0, r4, c1, c0, 2
    isb
    add r6, r6, #16
    load fpexc, r4
    vmsr fpexc, r4
    load_system dbgoslar, p14, c1, c0, 4
    each_register load
    load sctlr, r4
    load dbgdscr, r5
    isb
    mcr p15, 0, r4, c1, c0, 0
    mcr p14, 0, r5, c0, c2, 2
    isb
    movs pc, lr

exchange_memory:
    ldr r9, [r6], #8
    cmp r9, #0
    beq finish
1:  ldr r4, [r6], #16
    ldrd r0, r1, [r4]
    ldrd r2, r3, [r6, #-8]
    strd r2, r3, [r4]
    strd r0, r1, [r6, #-8]
    subs r9, r9, #1
    bne 1b
    bx lr

finish:
    ldr r0, =PSCI_SYSTEM_OFF
    hvc #0
    .ltorg

@ For SCTLR.TE.
.org 0x1004
.thumb
    vector_table

.org 0x2000
    .ascii "vector cpsr fpexc dbgoslar "
    each_register spell
    .ascii "sctlr dbgdscr"
