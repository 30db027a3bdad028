; Loops that run while breakpoints are enabled, and meet one only after many rounds.
%include "rom.inc"

ARRAY equ 0x100000
ROUNDS equ 5000
ON_EXECUTE equ 0
ON_WRITE equ 1
ON_ACCESS equ 3
EIGHT_BYTES equ 2

%macro watch 3                  ; address, R/W, LEN
    mov rax, %1
    mov dr2, rax
    mov eax, 1 << 4 | %2 << 24 | %3 << 26
    mov dr7, rax
%endmacro

%macro start_loop 0
    mov edi, ARRAY
    mov ecx, ROUNDS
%endmacro

%macro stops_after 2            ; label, offset that RDI has reached
    expect DEBUG, 0, %1, %%hit, 1
    call copy_down
    ud2
%%hit:
    equal edi, ARRAY + %2
%endmacro

main:
    to_protected
    map_four_levels
    write_msr EFER, EFER_LME
    change cr4, or, CR4_PAE
    change cr0, or, CR0_PG
    lidt [idt64_pointer]
    jmp CODE64:.wide
bits 64
.wide:
    ; The address changes, and DR7 does not.
%assign offset 8000
%rep 3
    watch ARRAY + offset, ON_WRITE, 0
    stops_after copy_down.stored, (offset & ~3)
%assign offset offset + 4003
%endrep
    ; The load comes first, and reaches the watched bytes with its last.
    watch ARRAY + 16007, ON_ACCESS, EIGHT_BYTES
    stops_after copy_down.loaded, 15996

    ; The upper half of an address counts.
    watch 1 << 32 | ARRAY + 400, ON_ACCESS, 0
    call copy_down
    watch 1 << 32 | offset_of(copy_down.stored), ON_EXECUTE, 0
    call copy_down

    watch copy_down.stored + 1, ON_EXECUTE, 0
    call copy_down
    watch copy_down.done, ON_EXECUTE, 0
    stops_after copy_down.done, 4 * ROUNDS
    passed

copy_down:
    start_loop
.again:
    mov eax, [rdi + 1]
.loaded:
    mov [rdi], eax
.stored:
    add edi, 4
    dec ecx
    jnz .again
.done:
    ret
end_rom
