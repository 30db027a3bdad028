; Makes no mistake: it counts in real, protected and long mode, for the debugger's tests.
%include "sector.inc"

main:
    jmp 0x07c0:in_real_mode - $$        ; So that IP is not the linear address.
in_real_mode:
    mov ax, 0x1234
    inc word [counter]
    xchg bx, bx
    jmp 0:go_on
go_on:
    protected_mode
in_protected_mode:
    mov eax, 0x12345678
    inc dword [counter]
    mov dword [TABLES], TABLES + 0x1003
    mov dword [TABLES + 0x1000], TABLES + 0x2003
    mov dword [TABLES + 0x2000], 0x83
    mov eax, TABLES
    mov cr3, eax
    set_bits cr4, 1 << 5 | 1 << 9
    enable_long_mode
    set_bits cr0, 1 << 31
    jmp CODE64:in_long_mode

bits 64
in_long_mode:
    mov edi, TABLES + 0x3000
    mov ecx, 100
fill:
    rep stosb
    mov edi, 5
    call factorial
returned:
    mov [counter], eax
    cvtsi2sd xmm1, eax
read_back:
    mov ebx, [counter]
spin:
    test ebp, 1 << 30                   ; A debugger may set it.
    jnz spin
    out 0xf4, al

factorial:
    mov eax, 1
    test edi, edi
    jz .done
    push rdi
    dec edi
.recurse:
    call factorial
    pop rdi
    imul eax, edi
.done:
    ret

align 4
counter:
    dd 0

end_sector
