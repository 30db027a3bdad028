// For programs that check the CPU against the Arm ARM. They need -semihosting, and run on QEMU too. Each prints
// "passed", or else the address and the actual value of each check that failed.
// r10 to r12 belong to the macros, and an exception fills r4 to r7.
.include "common.inc"

.set UNDEFINED, 0x04; .set CALL, 0x08; .set PREFETCH_ABORT, 0x0c; .set DATA_ABORT, 0x10
.set INTERRUPT, 0x18; .set FAST_INTERRUPT, 0x1c
.set FAILURES, 0x40080000
.set DATA, 0x40090000

.macro expect register, value, mask=0xffffffff
    li r12, \mask
    and \register, r12
    li r12, \value
    cmp \register, r12
    strne pc, [r11], #4
    strne \register, [r11], #4
.endm
.macro expect_in name, value, mask=0xffffffff
    get \name, r3
    expect r3, \value, \mask
.endm

// The code from `try` to `catch` is to take that exception, with that link value. Its SPSR is then in r6, and its
// CPSR in r7. The program goes on in Supervisor mode and Arm state. The label 1 is where the code starts.
.macro try mode=SVC, state=arm
    li r10, 9f
    cps #\mode
    .ifc \state, thumb
        add r12, pc, #1
        bx r12
        .thumb
    .endif
1:
.endm
.macro catch vector, link
    svc #0
    .balign 4
    .arm
9:  expect r4, \vector
    .ifnb \link
        expect r5, \link
    .endif
.endm
.macro catch_nothing
    catch CALL
.endm
.macro catch_data_abort status, address, mask=0xffffffff
    catch DATA_ABORT
    expect_in dfsr, \status, \mask
    expect_in dfar, \address
.endm
.macro catch_prefetch_abort status, address
    catch PREFETCH_ABORT, \address + 4
    expect_in ifsr, \status, 0x60f
    expect_in ifar, \address
.endm

.macro poke address, value
    li r3, \address
    li r12, \value
    str r12, [r3]
.endm
.macro flush_tlb
    dsb
    put tlbiall, r0
.endm

_start:
    li r11, FAILURES
    set vbar, vectors
    b main

.balign 32
vectors:
.irp offset, 0x00, 0x04, 0x08, 0x0c, 0x10, 0x14, 0x18, 0x1c
    b handle_\offset
.endr
.irp offset, 0x00, 0x04, 0x08, 0x0c, 0x10, 0x14, 0x18, 0x1c
handle_\offset:
    mov r4, #\offset
    b note_exception
.endr
note_exception:
    mov r5, lr
    mrs r6, spsr
    mrs r7, cpsr
    cpsid aif, #SVC
    setend le
    bx r10

finish:
    li r8, FAILURES
    subs r9, r11, r8
    adreq r1, passed
    moveq r0, #0x04  // SYS_WRITE0
    svceq #0x123456
    b 3f
1:  ldr r5, [r8], #4
    mov r6, #8
2:  adr r1, digits
    add r1, r1, r5, lsr #28
    mov r0, #0x03  // SYS_WRITEC
    svc #0x123456
    lsl r5, #4
    subs r6, #1
    bne 2b
    adr r1, digits + 16
    mov r0, #0x03
    svc #0x123456
3:  cmp r8, r11
    bne 1b
    li r1, 0x20026  // ADP_Stopped_ApplicationExit
    cmp r9, #0
    movne r1, #0
    mov r0, #0x18  // SYS_EXIT
    svc #0x123456
digits:
    .ascii "0123456789abcdef "
.balign 4
passed:
    .asciz "passed\n"
.balign 4
