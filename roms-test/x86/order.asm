; The order of the checks in a transfer, a fetch or an access, and what one that faults leaves behind.
%include "rom.inc"

SOFTWARE equ 32
EXTERNAL equ 1
ACCESSED equ 1
MARKER equ 0x600df00d
NOT_CANONICAL equ 1 << 47
END_OF_MAP equ 0x200000
PAST_CODE16 equ 0x10000
HIGH_STACK equ 1 << 32 | SPARE_STACK
other equ SCRATCH

; The instruction switches to a task whose EIP is past its limit.
%macro bad_task_raises 3+       ; vector, error code, instruction
    set_segment FIRST, other, Tss_size - 1, PRESENT | TSS
    mov dword [other + Tss.eip], PAST_CODE16
    mov dword [other + Tss.eflags], 2
    mov dword [other + Tss.esp], SPARE_STACK
    mov dword [other + Tss.cs], CODE16
    mov dword [other + Tss.ss], DATA
    expect %1, %2, PAST_CODE16, %%resume, 1
    %3
%%resume:
    and byte [gdt + TASK + 5], ~BUSY
    mov ax, TASK
    ltr ax
%endmacro

main:
    to_protected

    ; Intel SDM vol. 2, INT n: the check of a new task's EIP is part of the delivery, and raises #GP(EXT).
    bad_task_raises GP, 0, jmp FIRST:0
    store64 idt + 8 * BR, GATE(FIRST, 0, PRESENT | TASK_GATE)
    store64 idt + 8 * DE, GATE(FIRST, 0, PRESENT | TASK_GATE)
    store64 SCRATCH + 0x100, 1 | 1 << 32
    bad_task_raises GP, 0, int BR
    bad_task_raises GP, EXTERNAL, bound esp, [SCRATCH + 0x100]
    bad_task_raises DF, 0, div byte [SCRATCH + 0x101]

    ; RET: SS is loaded, which sets its accessed bit, only after the check of EIP.
    set_segment FIRST, 0, 0xff, PRESENT | RING3 | READABLE | BIG
    set_segment SECOND, 0, 0xffff, PRESENT | RING3 | WRITABLE | BIG
    push SECOND | 3
    push USER_STACK
    push FIRST | 3
    push 0x100
    faults GP, 0, retf
    test byte [gdt + SECOND + 5], ACCESSED
    holds z

    ; CALL: nothing is pushed before the check of EIP.
    to_user
    mov dword [esp - 4], MARKER
    faults GP, 0, call (FIRST | 3):0x100
    equal dword [esp - 4], MARKER
    to_kernel

    ; Vol. 3, 18.3.1.2: a breakpoint that INT1's own pushes meet is a trap after it.
    mov eax, KERNEL_STACK - 4
    mov dr0, eax
    expect DEBUG, 0, stubs4 + DEBUG * STUB_BYTES, .watched, 1
    mov eax, 0xd0001
    mov dr7, eax
    int1
.watched:
    xor eax, eax
    mov dr7, eax

    ; Vol. 4, table 2-2: the upper half of SYSENTER_CS ignores writes.
    write_msr 0x174, 5 << 32 | 0x12345678
    rdmsr
    equal eax, 0x12345678
    equal edx, 0

    ; Vol. 3, 5.3: all of INVPCID's operand must lie within the limit.
    load fs, DATA16
    xor eax, eax
    faults GP, 0, a16 invpcid eax, [fs:0xfff8]

    map_four_levels
    write_msr EFER, EFER_LME
    change cr4, or, CR4_PAE
    change cr0, or, CR0_PG | CR0_AM
    lidt [idt64_pointer]
    mov dword [tss + Tss.ss0], 0        ; Now the upper half of RSP0.

    ; Vol. 3, 5.3: code that is past the limit has no linear address, so its page does not matter.
    set_segment FIRST, 0, (END_OF_MAP >> 12) - 1, PRESENT | READABLE | BIG | PAGES
    mov byte [END_OF_MAP - 1], 0xb0     ; The first half of a MOV.
    expect GP, 0, END_OF_MAP - 1, .split
    jmp FIRST:END_OF_MAP - 1
.split:
    mov byte [END_OF_MAP - 1], 0x90
    expect GP, 0, END_OF_MAP, .after
    jmp FIRST:END_OF_MAP - 1
.after:
    jmp CODE:.flat
.flat:

    ; Vol. 3, 4.6: the pushes for an interrupt are no implicit accesses, so AC lifts SMAP for them.
    set_gate idt64 + 16 * SOFTWARE, CODE64, just_return, PRESENT | INTERRUPT_GATE
    and dword [LEVEL2], ~PAGE_U
    mov dword [LEVEL2 + 8], END_OF_MAP | PAGE_OPEN | PAGE_LARGE
    change cr4, or, CR4_SMAP
    stac
    mov esp, END_OF_MAP + 0x1000
    int SOFTWARE
    mov esp, KERNEL_STACK
    clac
    change cr4, and, ~CR4_SMAP
    or dword [LEVEL2], PAGE_U

    ; A handler's frame has 64-bit addresses, even if it stays in ring 3, and breakpoints see them whole.
    set_segment FIRST, 0, 0, PRESENT | CONFORMING | LONG_CODE
    set_gate idt64 + 16 * SOFTWARE, FIRST, just_return, PRESENT | RING3 | INTERRUPT_GATE, 1
    store64 tss + 36, HIGH_STACK
    to_user
    faults PF, 6, int SOFTWARE          ; A user's write to a page that is not there.
    to_kernel
bits 64
    load ss, DATA
    mov dword [LEVEL3 + 8 * 4], LEVEL2 | PAGE_OPEN
    mov rax, HIGH_STACK - 8
    mov dr0, rax
    jmp far dword [compatible_pointer]
bits 32
.compatible:
    mov eax, 0xd0001
    mov dr7, eax
    expect DEBUG, 0, just_return, .seen, 1
    int SOFTWARE
    ud2
bits 64
.seen:
    xor eax, eax
    mov dr7, rax
    mov dword [compatible_pointer], .descriptors
    jmp far dword [compatible_pointer]
bits 32
.descriptors:

    ; Vol. 3, 8.2.3: the descriptor of an LDT has a second half only in 64-bit mode.
    set_segment FIRST, SCRATCH, 0xff, PRESENT | LDT
    set_segment FIRST + 8, 0, 0, PRESENT | WRITABLE
    mov bx, FIRST
    lldt bx
    jmp CODE64:.wide
bits 64
.wide:
    faults GP, FIRST, lldt bx

    ; INT n: the new RSP must be canonical itself, even if the frame below it would be.
    store64 tss + 36, NOT_CANONICAL
    set_gate idt64 + 16 * SOFTWARE, CODE64, just_return, PRESENT | INTERRUPT_GATE, 1
    faults STACK_FAULT, 0, int SOFTWARE

    ; As on an AMD EPYC, an address that is not canonical outranks #AC.
    to_user FLAG_AC
    mov rbx, NOT_CANONICAL
    faults GP, 0, mov rax, [rbx + 1]
    faults GP, 0, mov rax, [rbx - 3]
    faults AC, 0, mov rax, [SCRATCH + 1]
    to_kernel
    passed

just_return:
    iretq
compatible_pointer:
    dd main.compatible, CODE
end_rom
