// Computes for ever, with a nap now and then. Each timer interrupt mixes where and when it landed into the
// result, so one that comes a step early or late changes the state for good.
.include "virt.inc"

main:
    ldr     x19, =SCRATCH
    enable_interrupt VIRTUAL_TIMER_IRQ
    start_timer 100
1:  add     x1, x1, 1
    eor     x2, x1, x2, ror 7
    and     x3, x2, 0xff8
    str     x2, [x19, x3]
    tst     x1, 0x3fff
    b.ne    1b
    wfi
    b       1b

handler:
    mrs     x23, elr_el1
    mrs     x24, cntvct_el0
    madd    x25, x25, x24, x23
    add     x25, x25, x2
    start_timer 777
    end_interrupt
