// Prints for ever.
.include "virt.inc"

main:
    print   "0123456789\n"
    b       main
