// Sleeps through three timer interrupts, 10 ms apart, and powers off.
.include "virt.inc"
.equ PERIOD, 625000

main:
    mov     x19, 3
    enable_interrupt VIRTUAL_TIMER_IRQ
    start_timer PERIOD
1:  wfi
    cbnz    x19, 1b
    psci    SYSTEM_OFF

handler:
    cmp     w20, VIRTUAL_TIMER_IRQ
    b.ne    2f
    print   "tick\n"
    sub     x19, x19, 1
    start_timer PERIOD
2:  end_interrupt
