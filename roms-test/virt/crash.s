// Takes an exception with no vectors in place.
.include "virt.inc"

main:
    udf     0
