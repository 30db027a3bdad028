// Runs at any address, so it serves as firmware too. It has a zImage's header.
.include "common.inc"

_start:
    .rept 8
    nop
    .endr
    b main
    .word 0x016f2818, 0, end - _start

main:
    li r3, 0x09000000
    adr r4, text
    ldr r5, [r2]
    li r6, 0xedfe0dd0  // The device tree's magic number.
    cmp r5, r6
    bne 2f
1:  ldrb r5, [r4], #1
    cmp r5, #0
    strne r5, [r3]
    bne 1b
2:  power_off
text:
    .asciz "hello\n"
.balign 4
end:
