; Protected mode: the checks on loading a segment, and on each access through it.
%include "rom.inc"

main:
    to_protected

    ; Loads.
    load_faults GP, PAST_GDT, fs, PAST_GDT
    load_faults GP, TASK, fs, TASK
    load_faults GP, DATA, fs, DATA | 3
    load_faults GP, 0, ss, 0
    load_faults GP, CODE, ss, CODE
    load_faults GP, USER_DATA & ~3, ss, USER_DATA
    set_segment FIRST, 0, 0xffff, PRESENT | EXECUTE_ONLY | BIG
    load_faults GP, FIRST, fs, FIRST
    set_segment FIRST, 0, 0xffff, WRITABLE
    load_faults NP, FIRST, fs, FIRST
    load_faults STACK_FAULT, FIRST, ss, FIRST
    push FIRST
    faults NP, FIRST, pop fs
    equal esp, KERNEL_STACK - 4

    ; A null selector loads, but cannot be used.
    load ds, 0
    faults GP, 0, mov al, [SCRATCH]
    load ds, DATA

    ; Rights, and the accessed bit.
    set_segment FIRST, SCRATCH, 0xff, PRESENT | READ_ONLY
    load_faults GP, FIRST, ss, FIRST
    load es, FIRST
    equal byte [gdt + FIRST + 5], PRESENT | READ_ONLY | 1
    mov dword [SCRATCH + 0xfc], 7
    equal dword [es:0xfc], 7
    faults GP, 0, mov [es:0], al
    faults GP, 0, add [es:0], al
    xor edi, edi
    faults GP, 0, stosb
    xor ecx, ecx
    rep stosb
    mov al, [cs:SCRATCH]
    faults GP, 0, mov [cs:SCRATCH], al

    ; Limits.
    faults GP, 0, mov eax, [es:0xfd]
    set_segment FIRST, 0, 0x10, PRESENT | WRITABLE | PAGES | BIG
    load ss, FIRST
    mov al, [ss:0x10fff]
    faults STACK_FAULT, 0, mov al, [ss:0x11000]
    mov ebp, 0x10ffe
    faults STACK_FAULT, 0, leave
    load ss, DATA
    set_segment FIRST, 0, 0xfff, PRESENT | EXPAND_DOWN
    load es, FIRST
    mov al, [es:0x1000]
    mov al, [es:0xffff]
    faults GP, 0, mov al, [es:0xfff]
    faults GP, 0, mov ax, [es:0xffff]
    set_segment FIRST, 0, 0xfff, PRESENT | EXPAND_DOWN | BIG
    load es, FIRST
    mov ax, [es:0xffff]

    ; The cached descriptor is what counts, and base plus offset wraps at 4 GiB.
    set_segment FIRST, 0x2000, 0xfffff, PRESENT | WRITABLE | PAGES
    load es, FIRST
    set_segment FIRST, 0, 0, 0
    equal word [es:gdt_pointer - 0x2000], PAST_GDT - 1

    ; Code segments.
    faults GP, 0, jmp 0:0
    faults GP, DATA, jmp DATA:0
    faults GP, USER_CODE & ~3, jmp USER_CODE:0
    faults GP, CODE, jmp (CODE | 3):0
    set_segment FIRST, 0, 0xffff, READABLE | BIG
    faults NP, FIRST, call FIRST:0
    set_segment FIRST, 0, offset_of(.limit) - 1, PRESENT | EXECUTE_ONLY | BIG
    faults GP, 0, jmp FIRST:.limit
    jmp FIRST:.limited
.limited:
    faults GP, 0, mov al, [cs:0]
    faults GP, 0, jmp .limit
    faults GP, 0, call .limit
    expect GP, 0, .straddles, .beyond, 1
.straddles:
    db 0xb0                             ; mov al, with its operand past the limit
.limit:
    db 0
.beyond:

    ; The LDT.
    store64 SCRATCH + 8, SEGMENT(0, 0xffff, PRESENT | WRITABLE)
    set_segment FIRST, SCRATCH, 15, LDT
    mov ax, FIRST
    faults NP, FIRST, lldt ax
    or byte [gdt + FIRST + 5], PRESENT
    lldt ax
    load fs, 8 | 4
    load_faults GP, 16 | 4, fs, 16 | 4
    mov ax, DATA
    faults GP, DATA, lldt ax
    xor eax, eax
    lldt ax
    load_faults GP, 8 | 4, fs, 8 | 4

    ; Inspection.
    mov ebx, DATA
    lsl eax, ebx
    equal eax, -1
    lar eax, ebx
    and eax, 0x00f0ff00
    equal eax, (PRESENT | WRITABLE | BIG | PAGES | 1) << 8
    verw bx
    holds z
    mov ebx, CODE
    verw bx
    holds nz
    mov ecx, 3
    arpl bx, cx
    holds z
    verr bx
    holds nz

    ; Ring 3 loses the kernel's segments, and its instructions.
    load fs, DATA
    change cr4, or, CR4_UMIP | CR4_TSD
    change cr0, or, CR0_AM
    to_user
    mov ax, fs
    equal ax, 0
    load_faults GP, DATA, fs, DATA
%macro privileged 1+
    faults GP, 0, %1
%endmacro
    privileged hlt
    privileged cli
    privileged sti
    privileged clts
    privileged wbinvd
    privileged rdmsr
    privileged rdtsc
    privileged mov eax, cr0
    privileged mov dr7, eax
    privileged lgdt [gdt_pointer]
    privileged ltr ax
    privileged invlpg [0]
    privileged sgdt [SCRATCH]
    privileged smsw eax
    privileged str ax
    faults UD, 0, stac
    set_flags FLAG_IF | FLAG_IOPL3
    pushf
    equal dword [esp], 2

    ; Alignment checks.
    mov eax, [SCRATCH + 1]
    set_flags FLAG_AC
    mov ax, [SCRATCH + 2]
    faults AC, 0, mov eax, [SCRATCH + 2]
    faults AC, 0, mov [SCRATCH + 1], ax
    to_kernel
    mov eax, [SCRATCH + 1]
    passed
end_rom
