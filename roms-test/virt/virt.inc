// The start of every program for the virt board: an Image header, and macros that use x9 to x11.

.equ GICD, 0x08000000
.equ GICC, 0x08010000
.equ GICC_IAR, 0x0c
.equ GICC_EOIR, 0x10
.equ UART, 0x09000000
.equ UART_FR, 0x18
.equ UART_FR_RXFE_BIT, 4
.equ RTC, 0x09010000
.equ VIRTUAL_TIMER_IRQ, 27
.equ UART_IRQ, 33
.equ SYSTEM_OFF, 0x84000008
.equ SYSTEM_RESET, 0x84000009
.equ SCRATCH, 0x40100000                // RAM that no loader touches.

.macro store address, value
    ldr     x9, =\address
    ldr     w10, =\value
    str     w10, [x9]
.endm

.macro put register
    mov     x9, UART
    strb    \register, [x9]
.endm

.macro print text
    adr     x10, .Ltext\@
.Lnext\@:
    ldrb    w11, [x10], 1
    cbz     w11, .Ldone\@
    put     w11
    b       .Lnext\@
.Ltext\@:
    .asciz  "\text"
    .balign 4
.Ldone\@:
.endm

.macro psci function
    ldr     w0, =\function
    hvc     0
.endm

// Sends one interrupt to the label `handler`, which starts with its ID in w20 and ends with end_interrupt.
.macro enable_interrupt id
    adr     x9, .Lvectors\@
    msr     vbar_el1, x9
    store   GICD + 0x100 + \id / 32 * 4, 1 << (\id % 32)
    store   GICD, 1
    store   GICC + 4, 0xff
    store   GICC, 1
    msr     daifclr, 2
    b       .Ldone\@
    .balign 0x800
.Lvectors\@:
    .skip   0x280                       // IRQ from the current level.
    ldr     x21, =GICC
    ldr     w20, [x21, GICC_IAR]
    b       handler
.Ldone\@:
.endm

.macro end_interrupt
    str     w20, [x21, GICC_EOIR]
    eret
.endm

.macro start_timer ticks
    ldr     x22, =\ticks
    msr     cntv_tval_el0, x22
    mov     x22, 1
    msr     cntv_ctl_el0, x22
.endm

.global _start
_start:
    b       main
    .word   0
    .quad   0x80000                     // text_offset
    .quad   0x10000                     // image_size
    .quad   0, 0, 0, 0
    .ascii  "ARM\x64"
    .word   0
