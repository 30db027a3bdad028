; Long mode: the way in and out, compatibility mode, canonical addresses, gates, SYSCALL and PCIDs.
%include "rom.inc"

NOT_CANONICAL equ 1 << 47
UPPER_HALF equ -1 << 47
SOFTWARE equ 32
software_gate equ idt64 + 16 * SOFTWARE

main:
    to_protected
    map_four_levels
    mov dword [LEVEL4 + 8 * 256], LEVEL3 | PAGE_OPEN
    mov eax, CR4_PCIDE
    faults GP, 0, mov cr4, eax
    write_msr EFER, EFER_LME | EFER_NXE
    mov ebx, cr0
    or ebx, CR0_PG
    faults GP, 0, mov cr0, ebx
    change cr4, or, CR4_PAE
    mov cr0, ebx
    lidt [idt64_pointer]
    mov dword [tss + Tss.ss0], 0        ; Now the upper half of RSP0.
    mov ecx, EFER
    rdmsr
    equal eax, EFER_LME | EFER_LMA | EFER_NXE
    xor eax, eax
    faults GP, 0, wrmsr

    ; Compatibility mode still has limits, but no tasks.
    load fs, DATA16
    faults GP, 0, mov al, [fs:0x10000]
    faults GP, TASK, jmp TASK:0
    set_segment FIRST, 0, 0, PRESENT | READABLE | LONG_CODE | BIG
    faults GP, FIRST, jmp FIRST:0
    jmp CODE64:.wide
bits 64
.wide:
    mov al, [fs:0x10000]
    load ss, 0
    faults UD, 0, db 0x27               ; daa
    mov rax, cr0
    btr eax, 31
    faults GP, 0, mov cr0, rax
    xor eax, eax
    faults GP, 0, mov cr4, rax
    mov rax, 1 << 40
    faults GP, 0, mov cr3, rax
    set_flags FLAG_NT
    faults GP, 0, iretq
    set_flags 0

    ; Canonical addresses.
    mov rbx, UPPER_HALF
    equal word [rbx + gdt_pointer], PAST_GDT - 1
    mov rbp, NOT_CANONICAL
    mov rbx, rbp
    faults GP, 0, mov al, [rbx]
    faults STACK_FAULT, 0, mov al, [rbp]
    faults GP, 0, mov rax, [rbx - 4]    ; The last byte counts, before the page of the first.
    faults STACK_FAULT, 0, mov [rbp - 7], rax
    faults PF, 0, mov rax, [rbx - 8]
    mov rax, UPPER_HALF
    faults GP, 0, mov rax, [rax - 4]
    mov dword [LEVEL4 + 8 * 255], LEVEL3 | PAGE_OPEN
    mov dword [LEVEL3 + 8 * 511], PAGE_OPEN | PAGE_LARGE
    mov rax, [rbx - 8]
    faults GP, 0, mov rax, [rbx - 4]
    faults GP, 0, jmp rbx
    push rbx
    faults GP, 0, ret
    pop rbx
    faults GP, 0, cmpxchg16b [SCRATCH + 8]
    mov ecx, 0xc0000100
    mov edx, 1 << 24                ; With LA57, an MSR takes 57 bits whatever CR4 says.
    faults GP, 0, wrmsr

    ; Pages of 1 GiB, and reserved bits.
    mov dword [LEVEL3 + 8], PAGE_P | PAGE_LARGE
    equal word [0x40000000 + gdt_pointer], PAST_GDT - 1
    mov dword [LEVEL3 + 16], PAGE_P | PAGE_LARGE | 1 << 29
    mov ebx, 0x80000000
    faults PF, 9, mov al, [rbx]
    mov dword [LEVEL4 + 8], PAGE_P | PAGE_LARGE
    mov rbx, 1 << 39
    faults PF, 9, mov al, [rbx]
    mov rax, cr2
    equal rax, rbx

    ; FS and GS.
    faults UD, 0, rdgsbase rax
    change cr4, or, CR4_FSGSBASE
    write_msr 0xc0000102, offset_of(gdt_pointer)
    swapgs
    equal word [gs:0], PAST_GDT - 1
    rdgsbase rax
    equal rax, gdt_pointer
    faults GP, 0, wrgsbase rbp

    ; PCIDs.
    change cr4, or, CR4_PCIDE
    mov rax, 1 << 63 | LEVEL4 | 5
    mov cr3, rax
    mov rax, cr3
    equal rax, LEVEL4 | 5
    store64 SCRATCH, 5
    store64 SCRATCH + 8, 1 << 56    ; So does INVPCID.
    mov eax, 1
    invpcid rax, [SCRATCH]
    xor eax, eax
    faults GP, 0, invpcid rax, [SCRATCH]
    mov eax, 4
    faults GP, 0, invpcid rax, [SCRATCH]
    change cr4, and, ~CR4_PCIDE

    ; Interrupts align the stack, or take it from the IST, and need 64-bit code.
    set_gate software_gate, CODE64, stack_to_rax, PRESENT | INTERRUPT_GATE
    push rax
    int SOFTWARE
    equal rax, KERNEL_STACK - 16 - 40
    mov dword [tss + 36], SPARE_STACK
    set_gate software_gate, CODE64, stack_to_rax, PRESENT | INTERRUPT_GATE, 1
    int SOFTWARE
    equal rax, SPARE_STACK - 40
    set_gate software_gate, CODE, stack_to_rax, PRESENT | INTERRUPT_GATE
    faults GP, CODE, int SOFTWARE
    set_gate software_gate, CODE64, stack_to_rax, PRESENT | INTERRUPT_GATE16
    faults GP, 8 * SOFTWARE + 2, int SOFTWARE

    ; Ring 3: a call gate, and SYSCALL.
    set_gate gdt + FIRST, CODE64, ss_to_eax, PRESENT | RING3 | CALL_GATE
    to_user
    load_faults GP, 0, ss, 3
    faults GP, 0, swapgs
    faults UD, 0, syscall
    store64 SCRATCH, FIRST << 32
    call far dword [SCRATCH]
    equal eax, 0
    equal rsp, USER_STACK
    to_kernel
    write_msr EFER, EFER_LME | EFER_SCE
    write_msr 0xc0000081, USER_CODE << 48 | CODE64 << 32
    write_msr 0xc0000082, offset_of(.called)
    write_msr 0xc0000084, FLAG_CF
    mov rcx, rbp
    faults GP, 0, o64 sysret
    mov ecx, .returned
    mov r11d, FLAG_CF
    o64 sysret
.returned:
    holds c
    mov eax, cs
    equal eax, USER_CODE64
    stc
    syscall
.called:
    holds nc
    equal rcx, .called
    test r11d, FLAG_CF
    holds nz
    mov ecx, .narrow
    sysret
bits 32
.narrow:
    mov eax, cs
    equal eax, USER_CODE
    faults UD, 0, syscall
    to_kernel

    ; Out again.
bits 64
    push CODE
    push .leaving
    retfq
bits 32
.leaving:
    load ss, DATA
    change cr0, and, ~CR0_PG
    lidt [idt_pointer]
    mov ecx, EFER
    rdmsr
    equal eax, EFER_LME | EFER_SCE
    traps BREAKPOINT, int3
    passed

bits 64
stack_to_rax:
    mov rax, rsp
    iretq

ss_to_eax:
    mov eax, ss
    retfq
end_rom
