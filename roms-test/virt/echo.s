// Echoes input from its interrupt handler, and powers off at Ctrl-D. Like Linux's driver, it starts late and
// throws away what the FIFO holds.
.include "virt.inc"

main:
    ldr     x1, =3000000
1:  subs    x1, x1, 1
    b.ne    1b

    mov     x19, UART
    store   UART + 0x2c, 0x70           // LCR_H: 8 bits, with FIFOs.
    store   UART + 0x30, 0x301          // CR: enabled.
2:  ldr     w1, [x19]
    ldr     w1, [x19, UART_FR]
    tbz     w1, UART_FR_RXFE_BIT, 2b
    store   UART + 0x38, 0x50           // IMSC: receive and time-out.
    print   "ready\n"
    enable_interrupt UART_IRQ
3:  wfi
    b       3b

handler:
    ldr     w1, [x19, UART_FR]
    tbnz    w1, UART_FR_RXFE_BIT, 4f
    ldr     w1, [x19]
    cmp     w1, 4
    b.eq    5f
    put     w1
    b       handler
4:  end_interrupt
5:  psci    SYSTEM_OFF
