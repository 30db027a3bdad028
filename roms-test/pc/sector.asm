; A boot sector that prints through the BIOS, reads a port where nothing answers, and powers off.
org 0x7c00
    xor ax, ax
    mov ds, ax
    mov si, text
next:
    lodsb
    mov ah, 0x0e
    mov bx, 7
    int 0x10
    cmp si, end
    jne next
    sti
    hlt  ; SeaBIOS holds back its last character until a timer tick.
    hlt
    in al, 0xee
    mov dx, 0x604
    mov ax, 0x2000
    out dx, ax

text: db `boot sector\r\n`
end:
    times 510 - ($ - $$) db 0
    dw 0xaa55
