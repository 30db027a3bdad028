; The parts of a boot sector. It starts at `main` in real mode, with interrupts off.

CODE32 equ 0x08
DATA equ 0x10
CODE64 equ 0x18
TABLES equ 0x10000                      ; Free RAM, for page tables.

%macro protected_mode 0
    lgdt [gdt_pointer]
    lidt [no_idt]
    mov eax, cr0
    or al, 1
    mov cr0, eax
    jmp CODE32:%%entered
bits 32
%%entered:
    mov ax, DATA
    mov ds, ax
    mov es, ax
    mov ss, ax
%endmacro

%macro set_bits 2
    mov eax, %1
    or eax, %2
    mov %1, eax
%endmacro

; Maps the first 4 MiB alone, as one page.
%macro paging 0
    mov dword [TABLES], 0x83
    mov eax, TABLES
    mov cr3, eax
    set_bits cr4, 1 << 4
    set_bits cr0, 1 << 31
%endmacro

%macro enable_long_mode 0
    mov ecx, 0xc0000080
    rdmsr
    bts eax, 8
    wrmsr
%endmacro

; Gives the first 15 vectors a handler.
%macro interrupt_table 1
    lidt [%%pointer]
    jmp %%done
%%table:
    times 15 dw %1, CODE32, 0x8e00, 0
%%pointer:
    dw $ - %%table - 1
    dd %%table
%%done:
%endmacro

%macro end_sector 0
    times 510 - ($ - $$) db 0
    dw 0xaa55
%endmacro

bits 16
global _start
_start:
    cli
    xor eax, eax
    mov ds, ax
    mov ss, ax
    mov esp, 0x7c00
    jmp 0:main

gdt:
    dq 0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
gdt_pointer:
    dw $ - gdt - 1
    dd gdt
no_idt:
    dw 0
    dd 0
