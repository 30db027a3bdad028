; Turns on paging, with its stack outside what it maps.
%include "sector.inc"

main:
    protected_mode
    interrupt_table handler
    mov esp, 0x800000
    paging
    call handler
handler:
    hlt

end_sector
