; 32-bit and PAE paging: error codes, reserved bits, accessed and dirty bits, WP, SMEP, SMAP and NX.
%include "rom.inc"

DIRECTORY equ 0x10000
TABLE equ 0x11000
POINTERS equ 0x12000
FRAME equ 0x13000
PAGE equ 0x400000               ; Mapped by TABLE.
RETURN_OPCODE equ 0xc3

; The bits of an error code.
PROTECTION equ 1
WRITE equ 2
USER equ 4
RESERVED equ 8
FETCH equ 16

%macro map 1-2 0
    mov dword [TABLE], FRAME | %1
    mov dword [TABLE + 4], %2
    invlpg [PAGE]
%endmacro

%macro fetch_faults 1
    expect PF, %1, PAGE, %%resume
    jmp PAGE
%%resume:
%endmacro

%macro cr2_is 1
    mov eax, cr2
    equal eax, %1
%endmacro

main:
    to_protected
    mov byte [FRAME], RETURN_OPCODE
    mov dword [DIRECTORY], PAGE_OPEN | PAGE_LARGE
    mov dword [DIRECTORY + 4], TABLE | PAGE_OPEN
    mov eax, DIRECTORY
    mov cr3, eax
    change cr4, or, CR4_PSE
    change cr0, or, CR0_PG

    faults PF, 0, mov al, [PAGE + 5]
    cr2_is PAGE + 5
    test dword [seen_flags], FLAG_RF
    holds nz
    faults PF, WRITE, inc byte [PAGE]
    fetch_faults 0

    ; Accessed and dirty.
    map PAGE_P | PAGE_W
    mov al, [PAGE]
    equal dword [TABLE], FRAME | PAGE_P | PAGE_W | PAGE_A
    equal dword [DIRECTORY + 4], TABLE | PAGE_OPEN | PAGE_A
    mov [PAGE], al
    equal dword [TABLE], FRAME | PAGE_P | PAGE_W | PAGE_A | PAGE_D

    ; An access that runs into a missing page changes nothing, and neither does an instruction.
    mov eax, -1
    faults PF, WRITE, mov [PAGE + 0xffe], eax
    cr2_is PAGE + 0x1000
    equal word [FRAME + 0xffe], 0
    mov byte [FRAME + 0xfff], 0xb0      ; mov al, with no operand
    expect PF, 0, PAGE + 0xfff, .cut_short
    jmp PAGE + 0xfff
.cut_short:
    cr2_is PAGE + 0x1000
    mov esi, SCRATCH
    mov edi, PAGE + 0xf00
    mov ecx, 0x100
    faults PF, WRITE, rep movsd
    equal ecx, 0xc0
    equal esi, SCRATCH + 0x100

    ; Rights.
    map PAGE_P
    mov [PAGE + 8], al
    change cr0, or, CR0_WP
    faults PF, PROTECTION | WRITE, mov [PAGE + 8], al
    to_user
    faults PF, PROTECTION | USER, mov al, [PAGE]
    fetch_faults PROTECTION | USER
    to_kernel
    map PAGE_P | PAGE_U
    to_user
    call PAGE
    faults PF, PROTECTION | USER | WRITE, mov [PAGE], al
    to_kernel

    ; Large pages.
    mov dword [DIRECTORY + 8], PAGE_P | PAGE_LARGE
    equal byte [0x800000 + FRAME], RETURN_OPCODE
    mov dword [DIRECTORY + 12], PAGE_P | PAGE_LARGE | 1 << 21
    faults PF, PROTECTION | RESERVED, mov al, [0xc00000]

    ; SMEP and SMAP, with the kernel in a page of its own.
    and dword [DIRECTORY], ~PAGE_U
    invlpg [0]
    change cr4, or, CR4_SMEP | CR4_SMAP
    fetch_faults PROTECTION | FETCH
    faults PF, PROTECTION, mov al, [PAGE]
    stac
    mov al, [PAGE]
    clac
    faults PF, PROTECTION, mov al, [PAGE]
    change cr4, and, ~(CR4_SMEP | CR4_SMAP)

    ; A page fault in delivering a page fault doubles.
    set_gate idt + 8 * PF, CODE | 4, main, PRESENT | INTERRUPT_GATE
    set_segment FIRST, PAGE + 0x1000, 0xff, PRESENT | LDT
    mov ax, FIRST
    lldt ax
    faults DF, 0, mov al, [PAGE + 0x2000]
    cr2_is PAGE + 0x1000 + CODE
    set_gate idt + 8 * PF, CODE, stubs4 + PF * STUB_BYTES, PRESENT | INTERRUPT_GATE

    ; PAE. The four pointers are read, and checked, only when a control register is written.
    change cr0, and, ~CR0_PG
    store64 DIRECTORY, PAGE_OPEN | PAGE_LARGE
    store64 DIRECTORY + 16, TABLE | PAGE_OPEN
    mov dword [POINTERS], DIRECTORY | PAGE_P | PAGE_W
    mov eax, POINTERS
    mov cr3, eax
    change cr4, or, CR4_PAE
    mov eax, cr0
    or eax, CR0_PG
    faults GP, 0, mov cr0, eax
    mov dword [POINTERS], DIRECTORY | PAGE_P
    mov cr0, eax
    mov dword [POINTERS + 8], DIRECTORY | PAGE_P
    faults PF, 0, mov al, [0x40000000 + FRAME]
    change cr3, or, 0
    equal byte [0x40000000 + FRAME], RETURN_OPCODE

    map PAGE_P, 1 << 30
    faults PF, PROTECTION | RESERVED, mov al, [PAGE]
    map PAGE_P, 1 << 31
    faults PF, PROTECTION | RESERVED, mov al, [PAGE]
    write_msr EFER, EFER_NXE
    mov al, [PAGE]
    fetch_faults PROTECTION | FETCH
    map PAGE_P
    call PAGE
    passed
end_rom
