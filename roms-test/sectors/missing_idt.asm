; Enables interrupts before it has an IDT.
%include "sector.inc"

main:
    protected_mode
    sti
idle:
    hlt
    jmp idle

end_sector
