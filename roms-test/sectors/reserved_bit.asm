; Maps a large page at an address that is not a multiple of its size.
%include "sector.inc"

main:
    protected_mode
    paging
    mov dword [TABLES + 4], 0x600083
    mov eax, [0x400000]

end_sector
