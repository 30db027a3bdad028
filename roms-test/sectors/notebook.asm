; Prints the text in its disk's second sector, and adds to it each letter from the serial port. A dot ends it.
%include "sector.inc"

SECTOR equ 0x8000

%macro transfer 1
    mov ax, %1 << 8 | 1
    mov bx, SECTOR
    mov cx, 2
    mov dx, 0x80
    int 0x13
%endmacro

main:
    mov es, ax
    sti
show:
    transfer 2
    mov si, SECTOR
    mov dx, 0x3f8
.next:
    lodsb
    test al, al
    jz .shown
    out dx, al
    jmp .next
.shown:
    mov al, `\n`
    out dx, al
wait_for_key:
    mov dx, 0x3fd
    in al, dx
    test al, 1
    jnz take_key
    hlt
    jmp wait_for_key
take_key:
    mov dx, 0x3f8
    in al, dx
    cmp al, '.'
    je finish
add_letter:
    mov [si - 1], al
    transfer 3
written:
    jmp show
finish:
    mov al, 0
    out 0xf4, al

end_sector
    times 512 db 0
