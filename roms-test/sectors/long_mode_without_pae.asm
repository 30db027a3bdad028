; Enters long mode without setting CR4.PAE.
%include "sector.inc"

main:
    protected_mode
    enable_long_mode
    set_bits cr0, 1 << 31

end_sector
