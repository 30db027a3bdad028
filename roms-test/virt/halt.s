// Waits for ever.
.include "virt.inc"

main:
    print   "halted\n"
1:  wfi
    b       1b
