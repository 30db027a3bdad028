; A kernel in the upper half, whose processes have root tables of their own.
%include "rom.inc"

UPPER_HALF equ -1 << 47
SLOT_BYTES equ 1 << 39
FIRST_ROOT equ LEVEL4
SECOND_ROOT equ 0x13000
USED equ PAGE_OPEN | PAGE_A
; Descriptors for a root. At the offset SCRATCH, one leads to the number 1, and the other to 2.
TO_ONE equ 0x14000 | USED
TO_TWO equ 0x16000 | USED
LOW equ 1
HIGH equ 257

%macro tables 3                 ; descriptor, physical address, number
    mov dword [%1 & ~0xfff], %1 + 0x1000
    mov dword [(%1 & ~0xfff) + 0x1000], %2 | USED | PAGE_LARGE
    mov dword [%2 + SCRATCH], %3
%endmacro

%macro enter_root 1
    mov eax, %1
    mov cr3, rax
%endmacro

%macro point_at 1               ; slot
    mov rbx, (%1 >= 256 ? UPPER_HALF : 0) | %1 * SLOT_BYTES + SCRATCH
%endmacro

%macro reads 3                  ; root, slot, number
    enter_root %1
    point_at %2
    equal dword [rbx], %3
%endmacro

%macro set_slot 3               ; root, slot, descriptor
    mov dword [%1 + 8 * %2], %3
%endmacro

%macro set_in_both 2
    set_slot FIRST_ROOT, %1, %2
    set_slot SECOND_ROOT, %1, %2
%endmacro

main:
    to_protected
    map_four_levels
    tables TO_ONE, 0, 1
    tables TO_TWO, 0x200000, 2
    set_in_both 0, LEVEL3 | USED
    set_in_both 256, LEVEL3 | USED
    set_in_both HIGH, TO_ONE
    set_slot FIRST_ROOT, LOW, TO_ONE
    set_slot SECOND_ROOT, LOW, TO_TWO
    write_msr EFER, EFER_LME
    change cr4, or, CR4_PAE
    change cr0, or, CR0_PG
    jmp CODE64:.wide
bits 64
.wide:
    mov rax, UPPER_HALF
    or [idt64_pointer + 2], rax
    lidt [idt64_pointer]

    ; Equal upper halves say nothing of the lower ones.
%rep 2
    reads FIRST_ROOT, HIGH, 1
    reads FIRST_ROOT, LOW, 1
    reads SECOND_ROOT, HIGH, 1
    reads SECOND_ROOT, LOW, 2
%endrep
    set_slot SECOND_ROOT, LOW, TO_ONE
    reads SECOND_ROOT, LOW, 1

    ; A change to the root in use is its own.
    set_slot SECOND_ROOT, HIGH, TO_TWO
    reads SECOND_ROOT, HIGH, 2
    reads FIRST_ROOT, HIGH, 1
    reads SECOND_ROOT, HIGH, 2

    ; So is a change to the other.
    set_slot FIRST_ROOT, HIGH, TO_TWO
    reads FIRST_ROOT, HIGH, 2
    set_slot SECOND_ROOT, HIGH, 0
    reads FIRST_ROOT, HIGH, 2
    enter_root SECOND_ROOT
    faults PF, 0, mov eax, [rbx]

    ; A change below the roots reaches both.
    set_in_both HIGH, TO_TWO
    reads FIRST_ROOT, HIGH, 2
    mov dword [TO_TWO & ~0xfff], TO_ONE + 0x1000
    reads SECOND_ROOT, HIGH, 1
    reads FIRST_ROOT, HIGH, 1

    ; Each root gets its own accessed bit.
    set_in_both HIGH, TO_ONE & ~PAGE_A
    reads FIRST_ROOT, HIGH, 1
    equal dword [FIRST_ROOT + 8 * HIGH], TO_ONE
    equal dword [SECOND_ROOT + 8 * HIGH], TO_ONE & ~PAGE_A
    reads SECOND_ROOT, HIGH, 1
    equal dword [SECOND_ROOT + 8 * HIGH], TO_ONE
    passed
end_rom
