; A kernel for the protocol that is defined: MULTIBOOT1, MULTIBOOT2 or PVH, and FLAT if it is not to be ELF.
; It stores EAX and EBX at address 0, then writes the 128 KiB there and 64 KiB at 1 MiB to port 0xe9.
bits 32
%ifndef BASE
    %define BASE 0x100000
%endif
%ifdef FLAT
    org BASE
%endif

header:
%ifdef MULTIBOOT1
    %ifdef FLAT
        dd 0x1badb002, 0x10003, -(0x1badb002 + 0x10003), header, header, 0, 0, _start
    %else
        dd 0x1badb002, 3, -(0x1badb002 + 3)
    %endif
%elifdef MULTIBOOT2
    dd 0xe85250d6, 0, header_end - header, 0x100000000 - 0xe85250d6 - (header_end - header)
    %ifdef FLAT
        dd 2, 24, header, header, 0, 0
        dd 3, 12, _start, 0
    %endif
    dd 0, 8
header_end:
%else
    section .note.Xen note alloc align=4
    dd 4, 4, 18, "Xen", _start
    section .text
%endif

global _start
_start:
    mov [0], eax
    mov [4], ebx
    mov dx, 0xe9
    xor esi, esi
    mov ecx, 0x20000
    rep outsb
    mov esi, 0x100000
    mov ecx, 0x10000
    rep outsb
    xor eax, eax
    out 0xf4, al
