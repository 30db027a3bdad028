// For debuggers: Arm code that calls Thumb code, with frame information.
.include "common.inc"
.cfi_sections .debug_frame

.type _start, %function
_start:
    li sp, 0x40100000
    set cpacr, 0xf << 20
    mov r0, #1 << 30
    vmsr fpexc, r0
    mov r0, #5
    blx factorial
returned:
    li r1, result
    str r0, [r1]
    vmov s0, r0
    vcvt.f64.s32 d1, s0
done:
    power_off

.thumb
.type factorial, %function
factorial:
    .cfi_startproc
    cmp r0, #1
    it eq
    bxeq lr
    push {r4, lr}
    .cfi_def_cfa_offset 8
    .cfi_offset r4, -8
    .cfi_offset lr, -4
    mov r4, r0
    subs r0, #1
    bl factorial
    muls r0, r4
    pop {r4, pc}
    .cfi_endproc
.size factorial, . - factorial

.balign 4
result:
    .word 0
