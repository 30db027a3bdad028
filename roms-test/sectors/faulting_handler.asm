; Has a handler that faults too, and so fills the stack with frames.
%include "sector.inc"

main:
    protected_mode
    interrupt_table handler
    mov esp, 0x3000
    paging
    ud2
handler:
    test esp, esp
    jz handler
    mov eax, [0x500000]

end_sector
