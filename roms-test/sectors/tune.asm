; Plays 1000 Hz and then 500 Hz on the PC speaker, each for four ticks of the BIOS's clock.
%include "sector.inc"

%macro tone 1
    mov al, 0xb6                        ; Counter 2, a square wave
    out 0x43, al
    mov ax, 1193182 / %1
    out 0x42, al
    mov al, ah
    out 0x42, al
    mov al, 3
    out 0x61, al
    times 4 hlt
%endmacro

main:
    sti
    hlt
high_tone:
    tone 1000
low_tone:
    tone 500
played:
    mov al, 0
    out 0x61, al
    hlt
    out 0xf4, al

end_sector
