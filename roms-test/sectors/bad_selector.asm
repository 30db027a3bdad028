; Loads a selector that the GDT does not have.
%include "sector.inc"

main:
    protected_mode
    mov ax, 0x28
    call load_segment
    hlt

load_segment:
    mov ds, ax

end_sector
