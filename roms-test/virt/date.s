// Sends the real-time clock's count, low byte first, and powers off.
.include "virt.inc"

main:
    ldr     x1, =RTC
    ldr     w1, [x1]
.rept 4
    put     w1
    lsr     w1, w1, 8
.endr
    psci    SYSTEM_OFF
