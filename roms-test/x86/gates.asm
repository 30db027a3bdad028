; Call, interrupt and trap gates, returns between rings, SYSENTER, the I/O bitmap and virtual-8086 mode.
%include "rom.inc"

SOFTWARE equ 32
software_gate equ idt + 8 * SOFTWARE
%define in_idt(vector) (8 * (vector) + 2)
EXTERNAL equ 1

main:
    to_protected

    ; The IDT.
    faults GP, in_idt(VECTORS), int VECTORS
    set_gate software_gate, CODE, main, INTERRUPT_GATE
    faults NP, in_idt(SOFTWARE), int SOFTWARE
    set_gate software_gate, CODE, main, PRESENT | CALL_GATE
    faults GP, in_idt(SOFTWARE), int SOFTWARE
    set_gate software_gate, DATA, main, PRESENT | INTERRUPT_GATE
    faults GP, DATA, int SOFTWARE
    set_gate software_gate, USER_CODE, main, PRESENT | INTERRUPT_GATE
    faults GP, USER_CODE & ~3, int SOFTWARE

    ; Only an interrupt gate clears IF. A 16-bit gate pushes words.
    mov al, 0xff
    out 0x21, al
    sti
    set_gate software_gate, CODE, flags_to_eax, PRESENT | TRAP_GATE
    int SOFTWARE
    test eax, FLAG_IF
    holds nz
    set_gate software_gate, CODE, flags_to_eax, PRESENT | INTERRUPT_GATE
    int SOFTWARE
    test eax, FLAG_IF
    holds z
    cli
    set_gate software_gate, CODE16, stack_to_eax16, PRESENT | INTERRUPT_GATE16
    int SOFTWARE
    equal eax, KERNEL_STACK - 6

    ; A fault in delivery: after a benign exception it stands, and after a contributory one it doubles.
    and byte [idt + 8 * BR + 5], ~PRESENT
    store64 SCRATCH, 0
    mov eax, 1
    faults NP, in_idt(BR) | EXTERNAL, bound eax, [SCRATCH]
    and byte [idt + 8 * DEBUG + 5], ~PRESENT
    faults NP, in_idt(DEBUG) | EXTERNAL, int1
    faults NP, in_idt(DEBUG), int DEBUG
    and byte [idt + 8 * DE + 5], ~PRESENT
    faults DF, 0, div dword [SCRATCH]

    ; Returns.
    push DATA
    push 0
    faults GP, DATA, retf
    push DATA
    push USER_STACK
    push USER_CODE
    push 0
    faults GP, DATA, retf
    mov dword [esp + 12], 0
    faults GP, 0, retf

    ; A return to an outer ring turns each null selector into 0. One within a ring does not.
%macro returns_with_nulls 2-3           ; instruction, selector that it leaves in GS, flags
    push USER_DATA
    push USER_STACK
%if %0 == 3
    push %3
%endif
    push USER_CODE
    push %%outside
    load ds, 1
    load es, 2
    load fs, 3
    load gs, 3
    %1
%%outside:
    selector_is ds, %2 & 1
    selector_is es, %2 & 2
    selector_is fs, %2
    selector_is gs, %2
%endmacro
    returns_with_nulls retf, 0
    to_kernel
    returns_with_nulls iret, 0, 0
    returns_with_nulls iret, 3, 0
    to_kernel

    ; A handler in ring 3 meets #AC on a misaligned stack.
    set_gate idt + 8 * OVERFLOW, USER_CODE, main, PRESENT | RING3 | INTERRUPT_GATE
    set_gate idt + 8 * BR, USER_CODE, main, PRESENT | INTERRUPT_GATE
    change cr0, or, CR0_AM
    to_user FLAG_AC
    dec esp
    faults AC, 0, int OVERFLOW
    mov eax, 1
    faults AC, EXTERNAL, bound eax, [SCRATCH]
    to_kernel
    change cr0, and, ~CR0_AM

    ; Call gates, from ring 3.
    set_gate gdt + FIRST, CODE, add_parameters, PRESENT | RING3 | CALL_GATE, 2
    set_gate gdt + SECOND, CODE, add_parameters, PRESENT | CALL_GATE
    to_user
    push 40
    push 2
    call FIRST:0
    equal eax, 42
    equal ebx, KERNEL_STACK - 24
    equal esp, USER_STACK
    faults GP, CODE, jmp FIRST:0
    faults GP, SECOND, call SECOND:0
    faults GP, CODE, call CODE:0
    set_gate gdt + SECOND, CODE, add_parameters, RING3 | CALL_GATE
    faults NP, SECOND, call SECOND:0
    faults GP, in_idt(BREAKPOINT), int3
    push CODE
    push 0
    faults GP, CODE, retf

    ; Conforming code keeps the caller's ring.
    set_segment SECOND, 0, 0xffff, PRESENT | CONFORMING | BIG
    call SECOND:cs_to_eax
    equal eax, SECOND | 3

    ; The stack of ring 1 comes from the TSS, and is checked.
    set_segment SECOND, 0, 0xffff, PRESENT | 1 << 5 | READABLE | BIG
    set_gate gdt + FIRST, SECOND, cs_to_eax, PRESENT | RING3 | CALL_GATE
    faults TS, 0, call FIRST:0
    mov dword [tss + Tss.ss0 + 8], DATA | 1
    faults TS, DATA, call FIRST:0
    mov dword [tss + Tss.ss0 + 8], (SECOND + 8) | 1
    mov dword [tss + Tss.esp0 + 8], SPARE_STACK
    set_segment SECOND + 8, 0, SPARE_STACK - 2, PRESENT | 1 << 5 | WRITABLE | BIG
    faults STACK_FAULT, SECOND + 8, call FIRST:0
    inc word [gdt + SECOND + 8]
    call FIRST:0
    equal eax, SECOND | 1

    ; The I/O bitmap.
    faults GP, 0, in al, 0x80
    mov byte [io_bitmap + 0x80 / 8], 0xfe
    in al, 0x80
    faults GP, 0, in ax, 0x80
    mov dx, 0x180
    faults GP, 0, outsb
    faults GP, 0, sysenter
    to_kernel
    to_user FLAG_IOPL3
    in ax, 0x80
    cli
    to_kernel

    ; SYSENTER and SYSEXIT.
    write_msr 0x174, CODE64
    write_msr 0x175, SPARE_STACK
    write_msr 0x176, offset_of(.entered)
    mov ecx, USER_STACK
    mov edx, .exited
    sysexit
.exited:
    mov eax, cs
    equal eax, USER_CODE
    faults GP, 0, sysexit
    sysenter
.entered:
    equal esp, SPARE_STACK
    mov eax, ss
    equal eax, DATA
    jmp CODE:.virtual

.virtual:
    to_virtual8086 0
    mov word [fs:0], 0x8086
    equal word [SCRATCH], 0x8086
    faults GP, 0, mov ax, [0xffff]
    test dword [seen_flags], FLAG_VM
    holds nz
    faults GP, 0, cli
    faults GP, 0, pushf
    faults GP, 0, iret
    faults GP, 0, int SOFTWARE
    faults UD, 0, lar ax, bx
    to_kernel
bits 32
    equal dword [KERNEL_STACK - 8], SCRATCH >> 4
    mov eax, fs
    equal eax, 0
    set_gate software_gate, CODE, flags_to_eax, PRESENT | RING3 | INTERRUPT_GATE
    to_virtual8086 FLAG_IOPL3
    pushfd
    pop eax
    equal eax, FLAG_IOPL3 | 2
    int SOFTWARE
    test eax, FLAG_VM
    holds z
    in al, 0x80
    faults GP, 0, in al, 0x81
    to_kernel
bits 32
    passed

flags_to_eax:
    pushf
    pop eax
    iret

cs_to_eax:
    mov eax, cs
    retf

add_parameters:
    mov ebx, esp
    mov eax, [esp + 12]
    add eax, [esp + 8]
    retf 8

bits 16
stack_to_eax16:
    mov eax, esp
    iret
end_rom
