; A boot sector with a mistake, for docs/guide/tutorial.md.
org 0x7c00
    cli
    xor eax, eax
    mov ds, ax
    mov ss, ax
    mov esp, stack_top
    lgdt [gdt_pointer]
    mov eax, cr0
    or al, 1
    mov cr0, eax
    jmp 0x08:protected

bits 32
protected:
    call work
    mov ax, 0x10
    mov ds, ax
    hlt

work:
    pushad
    xor esi, esi
    popad
    ret

gdt_pointer:
    dw 3 * 8 - 1
    dd gdt

    times 0x100 - ($ - $$) db 0
gdt:                                    ; At 0x7d00.
    dq 0
    dq 0x00cf9b000000ffff               ; 0x08: code
    dq 0x00cf93000000ffff               ; 0x10: data
    times 28 db 0
stack_top:

    times 510 - ($ - $$) db 0
    dw 0xaa55
