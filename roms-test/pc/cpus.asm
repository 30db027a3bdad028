; A boot sector that starts the other CPUs. Each prints its APIC ID under a lock, and counts itself. The
; bootstrap processor then exits with that count. It needs x2APIC.
org 0x7c00
TRAMPOLINE equ 0x8000
X2APIC_ICR equ 0x830
    cli
    xor ax, ax
    mov ds, ax
    mov byte [TRAMPOLINE], 0xea  ; jmp 0:other
    mov dword [TRAMPOLINE + 1], other
    mov ecx, 0x1b
    rdmsr
    or ah, 4
    wrmsr
    mov ecx, X2APIC_ICR
    mov eax, 0xc4500  ; INIT to all others
    wrmsr
    mov eax, 0xc4600 | TRAMPOLINE >> 12
    wrmsr
    wrmsr  ; The second is ignored.
    mov al, 0x5f  ; CMOS has the number of other CPUs.
    out 0x70, al
    in al, 0x71
poll:
    cmp al, [count]  ; No PAUSE: the turn must end by itself.
    jne poll
    out 0xf4, al

other:
    mov al, 1
    xchg al, [mutex]
    test al, al
    jnz other
    pause  ; The others get their turns while the lock is held.
    mov eax, 1
    cpuid
    shr ebx, 24
    lea ax, [bx + '0']
    out 0xe9, al
    inc byte [count]
    mov byte [mutex], 0
    hlt

mutex: db 0
count: db 0
    times 510 - ($ - $$) db 0
    dw 0xaa55
