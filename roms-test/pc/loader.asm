; A boot sector that has the BIOS read the next 40 sectors and write them back one further on. It exits with
; the last byte that it read, or with 0 after an error.
org 0x7c00
SECTORS equ 40
    xor ax, ax
    mov es, ax
    mov bx, 0x7e00
    xor dh, dh
    mov ax, 0x0200 | SECTORS
    mov cx, 2
    int 0x13
    jc fail
    mov ax, 0x0300 | SECTORS
    inc cx
    int 0x13
    jc fail
    mov al, [es:bx + SECTORS * 512 - 1]
    out 0xf4, al
fail:
    xor al, al
    out 0xf4, al

    times 510 - ($ - $$) db 0
    dw 0xaa55
