; Writes through a segment register that holds the null selector.
%include "sector.inc"

main:
    protected_mode
    xor eax, eax
    mov es, ax
    stosb

end_sector
