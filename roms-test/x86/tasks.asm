; Task switches.
%include "rom.inc"

other equ SCRATCH

%macro prepare 1                ; where the other task starts
    set_segment FIRST, other, Tss_size - 1, PRESENT | TSS
    mov dword [other + Tss.eip], %1
    mov dword [other + Tss.eflags], 2
    mov dword [other + Tss.esp], SPARE_STACK
    mov dword [other + Tss.cs], CODE
    mov dword [other + Tss.ss], DATA
    mov dword [other + Tss.ds], DATA
    mov dword [other + Tss.es], DATA
%endmacro

main:
    to_protected

    ; CALL nests, and IRET comes back.
    prepare nested
    mov dword [other + Tss.eax], 11
    mov eax, 22
    call FIRST:0
    equal eax, 22
    equal dword [other + Tss.eax], 12
    equal byte [gdt + FIRST + 5], PRESENT | TSS
    mov eax, cr0
    test eax, CR0_TS
    holds nz

    ; JMP does not nest. This one goes through a gate.
    prepare replacing
    store64 gdt + SECOND, GATE(FIRST, 0, PRESENT | TASK_GATE)
    jmp SECOND:0
    equal byte [gdt + FIRST + 5], PRESENT | TSS

    ; Faults before the switch.
    faults GP, TASK, jmp TASK:0
    mov ax, TASK
    faults GP, TASK, ltr ax
    faults GP, FIRST, jmp (FIRST | 3):0
    set_segment FIRST, other, Tss_size - 1, TSS
    faults NP, FIRST, call FIRST:0
    set_segment FIRST, other, Tss_size - 2, PRESENT | TSS
    faults TS, FIRST, call FIRST:0
    mov word [tss + Tss.link], FIRST
    set_flags FLAG_NT
    faults TS, FIRST, iret
    set_flags 0

    ; A fault after the switch belongs to the new task, and so does its T bit.
    prepare main
    mov dword [other + Tss.es], PAST_GDT
    expect TS, PAST_GDT, main, go_back, 1
    jmp FIRST:0
    prepare main
    mov word [other + Tss.trap], 1
    expect DEBUG, 0, main, go_back
    jmp FIRST:0
    mov eax, dr6
    equal eax, 0xffff8ff0
    mov word [other + Tss.trap], 0

    ; A 16-bit task.
    set_segment FIRST, other, 0x2b, PRESENT | TSS16
    store64 other + 0x0e, offset_of(small) | 2 << 16 | 5 << 32      ; IP, flags, AX
    store64 other + 0x22, DATA16 | CODE16 << 16 | DATA16 << 32      ; ES, CS, SS, DS
    mov word [other + 0x2a], 0                                      ; LDT
    call FIRST:0
    equal word [other + 0x12], 6

    ; A task gate survives a double fault on a stack that is no good.
    prepare rescued
    store64 idt + 8 * DF, GATE(FIRST, 0, PRESENT | TASK_GATE)
    set_segment SECOND, 0, 0xff, PRESENT | WRITABLE | BIG
    load ss, SECOND
    push eax
    ud2
rescued:
    equal esp, SPARE_STACK - 4
    equal dword [esp], 0
    equal word [tss + Tss.ss], SECOND
    passed

nested:
    inc eax
    equal word [other + Tss.link], TASK
    equal byte [gdt + TASK + 5], PRESENT | TSS | BUSY
    pushf
    test dword [esp], FLAG_NT
    holds nz
    iret

replacing:
    equal byte [gdt + TASK + 5], PRESENT | TSS
    str ax
    equal ax, FIRST
go_back:
    jmp TASK:0

bits 16
small:
    inc ax
    iret
end_rom
