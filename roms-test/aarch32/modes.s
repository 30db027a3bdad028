// Processor modes, their banked registers, and the instructions that move between them.
// QEMU 7.2 has the banked MRS and MSR only with -cpu max.
.include "checks.inc"

main:
    mrs r0, cpsr
    expect r0, A | I | F | SVC, 0x3ff

// Each mode has its own SP, LR and SPSR.
.irp mode, SYS, FIQ, IRQ, ABT, UND, SVC
    cps #\mode
    mov sp, #\mode << 8
    mov lr, #\mode << 16
    .if \mode != SYS
        msr spsr_fsxc, #\mode
    .endif
.endr
.irp mode, SYS, FIQ, IRQ, ABT, UND, SVC
    msr cpsr_c, #I | F | \mode
    mov r0, sp
    mov r1, lr
    .if \mode != SYS
        mrs r2, spsr
    .else
        mov r2, #SYS
    .endif
    cps #SVC
    expect r0, \mode << 8
    expect r1, \mode << 16
    expect r2, \mode
.endr

// FIQ has its own R8 to R12, and reaches User mode's with ^.
    mov r8, #8
    li r0, DATA
    cps #FIQ
    mov r8, #0xf8
    stm r0, {r8, sp, lr}^
    cps #SVC
    expect r8, 8
    ldm r0, {r0-r2}
    expect r0, 8
    expect r1, SYS << 8
    expect r2, SYS << 16
    li r0, DATA
    poke DATA + 4, 0x1234
    ldmib r0, {sp}^
    mrs r0, sp_usr
    expect r0, 0x1234
    mov r0, sp
    expect r0, SVC << 8

// The banked forms of MRS and MSR, from a mode whose SPSR is not Supervisor's.
    cps #IRQ
    mrs r0, r8_fiq
    mrs r1, spsr_svc
    mrs r2, spsr_abt
    mrs r3, lr_svc
    msr lr_und, r0
    msr spsr_fiq, r1
    cps #UND
    mov r4, lr
    cps #FIQ
    mrs r5, spsr
    mrs r6, r8_usr
    cps #SVC
    expect r0, 0xf8
    expect r1, SVC
    expect r2, ABT
    expect r3, SVC << 16
    expect r4, 0xf8
    expect r5, SVC
    expect r6, 8

// MSR writes only the fields that it names, with or without a change of mode.
    li r0, 0xa80501d2
    msr cpsr_fs, r0
    mrs r1, cpsr
    li r0, 0x500a0092
    msr cpsr_fsxc, r0
    mrs r2, cpsr
    cpsid aif, #SVC
    expect r1, 0xa80501d3
    expect r2, 0x500a0092

// User mode can change neither its masks nor its mode.
    try USR
    cpsie aif
    msr cpsr_c, #SVC
    catch_nothing
    expect r6, A | I | F | USR, 0x3ff

// A change of mode inside an IT block moves on through the block.
    mov r0, #I | F | IRQ
    mov r1, #0
    try SVC, thumb
    cmp r1, #0
    itet eq
    msreq cpsr_c, r0
    addne r1, #1
    addeq r1, #2
    catch_nothing
    expect r1, 2
    expect r6, T | IRQ, 0x0600fc3f

// SRS stores on another mode's stack, and RFE returns through what it stored.
    li r0, DATA + 0x100
    msr sp_abt, r0
    li lr, 2f
    li r0, 0x40000000 | I | F | UND
    msr spsr_fsxc, r0
    srsdb sp!, #ABT
    mrs r0, sp_abt
    rfeia r0!
    udf #0
2:  mrs r1, cpsr
    cpsid aif, #SVC
    expect r0, DATA + 0x100
    expect r1, 0x40000000 | I | F | UND
    li r0, DATA
    msr sp_abt, r0
    li lr, 2f
    msr spsr_c, #I | F | SVC
    srsib sp, #ABT
    add r0, #8
    rfeda r0
    udf #0

// Each kind of return restores Thumb state, and the rest of an IT block: here the E of ITE EQ.
2:
.irp instruction, "subs pc, lr, #0", "ldm r0, {pc}^", "eret"
    li r10, 9f
    li r0, 0x40001800 | I | F | T | USR
    msr spsr_fsxc, r0
    li lr, 3f
    li r0, DATA
    str lr, [r0]
    mov r1, #0
    \instruction
    .thumb
3:  adds r1, #1
    adds r1, #2
    catch_nothing
    expect r1, 2
    expect r6, T | USR, 0x3f
.endr

// Big-endian data.
    poke DATA, 0x11223344
    setend be
    ldr r0, [r3]
    mrs r1, cpsr
    setend le
    expect r0, 0x44332211
    expect r1, E, E
    b finish
