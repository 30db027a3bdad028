; Five-level paging, protection keys, the compact form of XSAVE, and MWAIT.
%include "rom.inc"

LEVEL5 equ 0x13000
AREA equ 0x14000
KEYED equ 0x200000
KEY equ 5
KEY_FAULT equ 1 << 5
XCR0_ALL equ 0x207
COMPACT_PKRU equ 576 + 256
STANDARD_PKRU equ 2688

%macro set_keys 1
    mov eax, %1
    xor ecx, ecx
    xor edx, edx
    wrpkru
%endmacro

%macro keys_are 1
    xor ecx, ecx
    rdpkru
    equal eax, %1
%endmacro

%macro all_components 1+
    mov eax, XCR0_ALL
    xor edx, edx
    %1
%endmacro

main:
    to_protected
    map_four_levels
    mov dword [LEVEL5], LEVEL4 | PAGE_OPEN
    mov dword [LEVEL5 + 8], LEVEL4 | PAGE_OPEN
    store64 LEVEL2 + 8, KEYED | PAGE_OPEN | PAGE_LARGE | KEY << 59
    mov eax, LEVEL5
    mov cr3, eax
    change cr4, or, CR4_LA57 | CR4_OSXSAVE
    change cr0, or, CR0_WP
    to_long

    mov rbx, 1 << 48
    equal word [rbx + gdt_pointer], PAST_GDT - 1
    lea rax, [rbx + .above]
    jmp rax
.above:
    mov eax, .below
    jmp rax
.below:
    mov rbx, 1 << 55
    faults PF, 0, mov al, [rbx]
    mov rbx, 1 << 56
    faults GP, 0, mov al, [rbx]
    faults GP, 0, jmp rbx
    mov rax, cr4
    and eax, ~CR4_LA57
    faults GP, 0, mov cr4, rax

    xor ecx, ecx
    faults UD, 0, rdpkru
    change cr4, or, CR4_PKE
    mov ecx, 1
    faults GP, 0, rdpkru
    mov byte [KEYED], 0xc3              ; ret
    set_keys 2 << 2 * KEY
    equal byte [KEYED], 0xc3
    faults PF, KEY_FAULT | 3, mov byte [KEYED], 0
    set_keys 1 << 2 * KEY
    faults PF, KEY_FAULT | 1, mov al, [KEYED]
    call KEYED                          ; A key does not concern fetches.

    xor ecx, ecx
    all_components xsetbv
    all_components xsavec [AREA]
    equal dword [AREA + COMPACT_PKRU], 1 << 2 * KEY
    equal dword [AREA + 520], XCR0_ALL
    equal dword [AREA + 524], 1 << 31
    set_keys 0
    mov al, [KEYED]
    all_components xrstors [AREA]
    faults PF, KEY_FAULT | 1, mov al, [KEYED]
    and dword [AREA + 512], ~0x200
    all_components xrstor [AREA]
    keys_are 0
    set_keys 0xc0000000
    all_components xsave [AREA + 0x1000]
    equal dword [AREA + 0x1000 + STANDARD_PKRU], 0xc0000000
    mov eax, XCR0_ALL
    faults GP, 0, xrstors [AREA + 0x1000]

    mov eax, SCRATCH
    xor ecx, ecx
    mwait                               ; Nothing is monitored, so it does not wait.
    mov ecx, 2
    faults GP, 0, mwait
    faults GP, 0, monitor
    to_user
    faults UD, 0, monitor
    faults GP, 0, xsaves [AREA]
    to_kernel
    passed
end_rom
