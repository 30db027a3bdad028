// What every 32-bit program for the virt board shares.
.syntax unified
.globl _start

.set USR, 0x10; .set FIQ, 0x11; .set IRQ, 0x12; .set SVC, 0x13; .set ABT, 0x17; .set UND, 0x1b; .set SYS, 0x1f
.set T, 0x20; .set F, 0x40; .set I, 0x80; .set A, 0x100; .set E, 0x200

.macro li register, value
    movw \register, #:lower16:(\value)
    movt \register, #:upper16:(\value)
.endm

// NAME is a register of CP15, or of CP14 for debug. `get NAME, r0` and `set NAME, VALUE` reach it.
.macro define name, crn, crm, opc2, coprocessor=p15
    .macro move_\name operation, register
        \operation \coprocessor, 0, \register, \crn, \crm, \opc2
    .endm
.endm
.macro get name, register
    move_\name mrc, \register
.endm
.macro put name, register
    move_\name mcr, \register
    isb
.endm
.macro set name, value
    li r12, \value
    put \name, r12
.endm
.macro flip name, bits
    get \name, r3
    li r12, \bits
    eor r3, r12
    put \name, r3
.endm

define midr, c0, c0, 0
define sctlr, c1, c0, 0
define cpacr, c1, c0, 2
define ttbr0, c2, c0, 0
define ttbr1, c2, c0, 1
define ttbcr, c2, c0, 2
define dacr, c3, c0, 0
define dfsr, c5, c0, 0
define ifsr, c5, c0, 1
define dfar, c6, c0, 0
define ifar, c6, c0, 2
define par, c7, c4, 0
define ats1cpr, c7, c8, 0
define ats1cuw, c7, c8, 3
define dccmvac, c7, c10, 1
define tlbiall, c8, c7, 0
define prrr, c10, c2, 0
define nmrr, c10, c2, 1
define vbar, c12, c0, 0
define tpidrurw, c13, c0, 2
define tpidruro, c13, c0, 3
define tpidrprw, c13, c0, 4
define cntkctl, c14, c1, 0
define cntv_tval, c14, c3, 0
define cntv_ctl, c14, c3, 1

.macro power_off
    li r0, 0x84000008
    hvc #0
.endm
