// Uses floating point without enabling it in CPACR_EL1.
.include "virt.inc"

main:
    fadd    d0, d1, d2
