; Mixes up its code and data selectors.
%include "sector.inc"

main:
    protected_mode
    jmp DATA:main

end_sector
