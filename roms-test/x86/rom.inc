; The frame of a 64 KiB BIOS image. It copies itself to address 0, so that a label means the same in every
; mode, and starts at `main` in real mode. It prints its verdict to port 0xe9, and exits through port 0xf4.
; A failure names an IP, which the listing NAME.lst explains.

[warning -prefix-seg]            ; The same macros serve 64-bit code, which ignores SS.

DEBUG_CONSOLE equ 0xe9
DEBUG_EXIT equ 0xf4
KERNEL_STACK equ 0xf000
USER_STACK equ 0xe800
SPARE_STACK equ 0xe000
SCRATCH equ 0xd000

FLAG_CF equ 1 << 0
FLAG_TF equ 1 << 8
FLAG_IF equ 1 << 9
FLAG_DF equ 1 << 10
FLAG_IOPL3 equ 3 << 12
FLAG_NT equ 1 << 14
FLAG_RF equ 1 << 16
FLAG_VM equ 1 << 17
FLAG_AC equ 1 << 18
FLAG_VIF equ 1 << 19
FLAG_VIP equ 1 << 20

CR0_PE equ 1 << 0
CR0_TS equ 1 << 3
CR0_WP equ 1 << 16
CR0_AM equ 1 << 18
CR0_PG equ 1 << 31
CR4_VME equ 1 << 0
CR4_PVI equ 1 << 1
CR4_TSD equ 1 << 2
CR4_DE equ 1 << 3
CR4_PSE equ 1 << 4
CR4_PAE equ 1 << 5
CR4_UMIP equ 1 << 11
CR4_LA57 equ 1 << 12
CR4_FSGSBASE equ 1 << 16
CR4_PCIDE equ 1 << 17
CR4_OSXSAVE equ 1 << 18
CR4_SMEP equ 1 << 20
CR4_SMAP equ 1 << 21
CR4_PKE equ 1 << 22
EFER equ 0xc0000080
EFER_SCE equ 1 << 0
EFER_LME equ 1 << 8
EFER_LMA equ 1 << 10
EFER_NXE equ 1 << 11
EFER_SVME equ 1 << 12

PAGE_P equ 1 << 0
PAGE_W equ 1 << 1
PAGE_U equ 1 << 2
PAGE_A equ 1 << 5
PAGE_D equ 1 << 6
PAGE_LARGE equ 1 << 7
PAGE_OPEN equ PAGE_P | PAGE_W | PAGE_U

; Bits 40 to 55 of a descriptor.
PRESENT equ 0x80
RING3 equ 0x60
READ_ONLY equ 0x10
WRITABLE equ 0x12
EXPAND_DOWN equ 0x16
EXECUTE_ONLY equ 0x18
READABLE equ 0x1a
CONFORMING equ 0x1e
TSS16 equ 1
LDT equ 2
CALL_GATE16 equ 4
TASK_GATE equ 5
INTERRUPT_GATE16 equ 6
TSS equ 9
CALL_GATE equ 12
INTERRUPT_GATE equ 14
TRAP_GATE equ 15
BUSY equ 2
LONG_CODE equ 0x2000
BIG equ 0x4000
PAGES equ 0x8000

struc Tss
    .link: resd 1
    .esp0: resd 1
    .ss0: resd 5
    .cr3: resd 1
    .eip: resd 1
    .eflags: resd 1
    .eax: resd 4
    .esp: resd 4
    .es: resd 1
    .cs: resd 1
    .ss: resd 1
    .ds: resd 3
    .ldt: resd 1
    .trap: resw 1
    .bitmap: resw 1
endstruc

%include "checks.inc"

%define offset_of(label) (label - $$)
%define SEGMENT(base, limit, bits) (((limit) & 0xffff) | (base) << 16 | (bits) << 40 | (limit) >> 16 << 48)
%define GATE(selector, offset, bits) ((offset) | (selector) << 16 | (bits) << 40)

%macro store64 2
    mov dword [ss:%1], (%2) & 0xffffffff
    mov dword [ss:%1 + 4], (%2) >> 32
%endmacro

%macro set_segment 4            ; selector, base, limit, attributes
    store64 gdt + %1, SEGMENT(%2, %3, %4)
%endmacro

%macro set_gate 4-5 0           ; place, selector, label, attributes, parameters or IST
    store64 %1, GATE(%2, offset_of(%3), %4) | %5 << 32
%endmacro

%macro load 2                   ; segment register, selector
    mov ax, %2
    mov %1, ax
%endmacro

%macro load_faults 4            ; vector, error code, segment register, selector
    mov ax, %4
    faults %1, %2, mov %3, ax
%endmacro

%macro change 3                 ; control register, instruction, bits
%if __BITS__ == 64
    mov rax, %1
    %2 eax, %3
    mov %1, rax
%else
    mov eax, %1
    %2 eax, %3
    mov %1, eax
%endif
%endmacro

%macro write_msr 2
    mov ecx, %1
    mov eax, (%2) & 0xffffffff
    mov edx, (%2) >> 32
    wrmsr
%endmacro

%macro set_flags 1
    push %1
    popf
%endmacro

; From real mode to flat 32-bit code.
%macro to_protected 0
    lgdt [gdt_pointer]
    lidt [idt_pointer]
    change cr0, or, CR0_PE
    jmp CODE:%%flat
bits 32
%%flat:
    load ss, DATA
    mov ds, ax
    mov es, ax
    mov ax, TASK
    ltr ax
%endmacro

LEVEL4 equ 0x10000
LEVEL3 equ 0x11000
LEVEL2 equ 0x12000

; The first 2 MiB, one to one.
%macro map_four_levels 0
    mov dword [LEVEL4], LEVEL3 | PAGE_OPEN
    mov dword [LEVEL3], LEVEL2 | PAGE_OPEN
    mov dword [LEVEL2], PAGE_OPEN | PAGE_LARGE
    mov eax, LEVEL4
    mov cr3, eax
%endmacro

%macro to_user 0-1 0            ; flags
    load ds, USER_DATA
    mov es, ax
    push USER_DATA
    push USER_STACK
    push %1
%if __BITS__ == 64
    push USER_CODE64
    push %%user
    iretq
%else
    push USER_CODE
    push %%user
    iretd
%endif
%%user:
%endmacro

%macro to_virtual8086 1         ; flags
    push 0                              ; GS
    push SCRATCH >> 4                   ; FS
    times 3 push 0                      ; DS, ES, SS
    push USER_STACK
    push FLAG_VM | %1
    push 0
    push %%inside
    iretd
bits 16
%%inside:
%endmacro

; From flat 32-bit code to 64-bit code, once the page tables are there.
%macro to_long 0-1 0            ; further bits of EFER
    write_msr EFER, EFER_LME | %1
    change cr4, or, CR4_PAE
    change cr0, or, CR0_PG
    lidt [idt64_pointer]
    mov dword [tss + Tss.ss0], 0        ; Now the upper half of RSP0.
    jmp CODE64:%%wide
bits 64
%%wide:
%endmacro

org 0
%assign vector 0
%rep VECTORS
    dw stubs2 + vector * STUB_BYTES, 0
%assign vector vector + 1
%endrep

align 8
gdt:
    dq 0
%macro selector 2-3 0           ; name, descriptor, RPL
%1 equ $ - gdt + %3
    dq %2
%endmacro
; The first six are in the order that SYSCALL and SYSRET need.
selector CODE64, SEGMENT(0, 0, PRESENT | READABLE | LONG_CODE)
selector DATA, SEGMENT(0, 0xfffff, PRESENT | WRITABLE | BIG | PAGES)
selector USER_CODE, SEGMENT(0, 0xfffff, PRESENT | RING3 | READABLE | BIG | PAGES), 3
selector USER_DATA, SEGMENT(0, 0xfffff, PRESENT | RING3 | WRITABLE | BIG | PAGES), 3
selector USER_CODE64, SEGMENT(0, 0, PRESENT | RING3 | READABLE | LONG_CODE), 3
selector CODE, SEGMENT(0, 0xfffff, PRESENT | READABLE | BIG | PAGES)
selector CODE16, SEGMENT(0, 0xffff, PRESENT | READABLE)
selector DATA16, SEGMENT(0, 0xffff, PRESENT | WRITABLE)
selector TASK, SEGMENT(offset_of(tss), tss_end - tss - 1, PRESENT | TSS)
    dq 0
; These are for the checks to fill. Each has room for a descriptor of long mode.
selector FIRST, 0
    dq 0
selector SECOND, 0
    dq 0
PAST_GDT equ $ - gdt

idt:
%assign vector 0
%rep VECTORS
    dq GATE(CODE, offset_of(stubs4) + vector * STUB_BYTES, PRESENT | INTERRUPT_GATE)
%assign vector vector + 1
%endrep
idt64:
%assign vector 0
%rep VECTORS
    dq GATE(CODE64, offset_of(stubs8) + vector * STUB_BYTES, PRESENT | INTERRUPT_GATE), 0
%assign vector vector + 1
%endrep

gdt_pointer: dw PAST_GDT - 1, gdt, 0, 0, 0
idt_pointer: dw 8 * VECTORS - 1, idt, 0
idt64_pointer: dw 16 * VECTORS - 1, idt64, 0, 0, 0
ivt_pointer: dw 4 * VECTORS - 1, 0, 0

align 4
tss:
istruc Tss
    at Tss.esp0, dd KERNEL_STACK
    at Tss.ss0, dd DATA
    at Tss.bitmap, dw io_bitmap - tss
iend
    times 32 db 0                       ; The bits that redirect interrupts.
io_bitmap: times 0x100 / 8 + 1 db 0xff
tss_end:
hex_digits: db "0123456789abcdef"

; What changes often has a page to itself.
VARIABLES equ 0xc000
seen_flags equ VARIABLES
expected equ VARIABLES + 4

bits 16
handlers 2, ax, esp
bits 32
handlers 4, eax, esp
bits 64
handlers 8, rax, rsp

bits 16
boot:
    xor di, di
    mov es, di
    xor si, si
    mov cx, 0x8000
    cs rep movsw
    mov esp, KERNEL_STACK
    mov dword [expected + Expectation.vector], -1
    jmp 0:main

%macro end_rom 0
bits 16
    times VARIABLES - ($ - $$) db 0
    times 0xfff0 - ($ - $$) db 0
    jmp 0xf000:boot
    times 0x10000 - ($ - $$) db 0
%endmacro
