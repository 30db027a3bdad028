; System-management mode on the board `pc`, with either map of saved state.
%include "rom.inc"

SMRAM equ 0x80000072                    ; In the configuration space of the host bridge.
SMRAM_ENABLED equ 0x0a
SMRAM_LOCKED equ 0x10
SMRAM_OPEN equ 0x40
APMC_ENABLE equ 0x80000b5b              ; In that of the power management.
APMC equ 0xb2
FIRST_BASE equ 0x30000
NEW_BASE equ 0xa0000
ENTRY equ 0x8000
REVISION equ 0xfefc
SECRET equ NEW_BASE + 0x100
entries equ SCRATCH
seen_cr0 equ SCRATCH + 4
seen_secret equ SCRATCH + 8

%macro select 1
    mov dx, 0xcf8
    mov eax, (%1) & ~3
    out dx, eax
    mov dx, 0xcfc + ((%1) & 3)
%endmacro

%macro configure 2
    select %1
    mov al, %2
    out dx, al
%endmacro

%macro install_at 1
    mov esi, handler
    mov edi, %1 + ENTRY
    mov ecx, handler_end - handler
    rep movsb
%endmacro

main:
    to_protected
    faults UD, 0, rsm
    install_at FIRST_BASE
    configure SMRAM, SMRAM_ENABLED | SMRAM_OPEN
    install_at NEW_BASE
    mov dword [SECRET], "key!"
    configure SMRAM, SMRAM_ENABLED
    cmp dword [SECRET], "key!"
    holds ne
    out APMC, al
    equal dword [entries], 0

    configure APMC_ENABLE, 2
    mov ebx, 1000
    stc
    out APMC, al
    holds c
    equal ebx, 1001                     ; The handler has changed it in the map.
    equal dword [entries], 1
    equal dword [seen_secret], "key!"
    test byte [seen_cr0], CR0_PE
    holds z

    ; The handler has moved SMBASE, and its first copy is no longer needed.
    mov word [FIRST_BASE + ENTRY], 0x0b0f
    configure SMRAM, SMRAM_ENABLED | SMRAM_LOCKED
    configure SMRAM, SMRAM_ENABLED | SMRAM_OPEN
    in al, dx
    equal al, SMRAM_ENABLED | SMRAM_LOCKED
    cmp dword [SECRET], "key!"
    holds ne

    ; From ring 3 with paging on.
    mov dword [LEVEL2], PAGE_OPEN | PAGE_LARGE
    mov eax, LEVEL2
    mov cr3, eax
    change cr4, or, CR4_PSE
    change cr0, or, CR0_PG
    to_user FLAG_IOPL3
    xor eax, eax
    out APMC, al
    equal ebx, 1002
    faults GP, 0, hlt
    to_kernel
    equal dword [entries], 2
    passed

bits 16
handler:
    inc dword [entries]
    mov eax, cr0
    mov [seen_cr0], eax
    mov eax, [dword SECRET]
    mov [seen_secret], eax
    cmp byte [cs:REVISION], 0x64
    je .wide
    mov dword [cs:0xfef8], NEW_BASE
    inc dword [cs:0xffdc]
    rsm
.wide:
    mov dword [cs:0xff00], NEW_BASE
    inc dword [cs:0xffe0]
    rsm
handler_end:
end_rom
