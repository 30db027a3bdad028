; A BIOS that makes random accesses to the devices' ports and to video memory, and then asks for a reset.
bits 16
start:
    mov ax, 0xa000
    mov es, ax
    mov ebp, 1
    mov ecx, 400000
next:
    imul ebp, ebp, 1664525
    add ebp, 1013904223
    mov ebx, ebp
    shr ebx, 28
    mov eax, ebp
    shr eax, 24
    and al, 7
    mov dx, [cs:groups + 2 * ebx]
    add dx, ax
    mov eax, ebp
    shr eax, 8
    bt ebp, 27
    jc narrow
    and ax, 0x010f  ; Small numbers make more sense to index registers.
    out dx, ax
    mov di, bp
    mov [es:di], al
    jmp read
narrow:
    out dx, al
read:
    xor dl, 1
    in ax, dx
    dec ecx
    jnz next
    mov al, 1
    out 0x92, al

groups: dw 0x20, 0x40, 0x59, 0x70, 0xa0, 0x170, 0x1c8, 0x1f0, 0x370, 0x3c0, 0x3c8, 0x3d4, 0x3f0, 0x3f8, 0x4d0, 0x510
    times 0xfff0 - ($ - $$) db 0
    jmp 0xf000:start
    times 0x10000 - ($ - $$) db 0
