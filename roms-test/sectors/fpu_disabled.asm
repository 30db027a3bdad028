; Uses the x87 while CR0.TS is set.
%include "sector.inc"

main:
    protected_mode
    set_bits cr0, 1 << 3
    fld1

end_sector
