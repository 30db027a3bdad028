; Returns from a fault without mending its cause.
%include "sector.inc"

main:
    protected_mode
    interrupt_table handler
    xor ecx, ecx
    div ecx
handler:
    iret

end_sector
