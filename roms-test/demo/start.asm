; From a Multiboot loader to 64-bit mode, with paging, a GDT, a TSS and an IDT.
CODE equ 0x08
DATA equ 0x10
TASK equ 0x18
FIRST_IRQ equ 0x20
VECTORS equ FIRST_IRQ + 16

extern main
global _start, wait_for_interrupt, crash

section .text
    dd 0x1badb002, 0, -0x1badb002

bits 32
_start:
    mov esp, stack_top
    mov dword [pml4], pdpt + 3
    mov dword [pdpt], page_directory + 3
    mov dword [page_directory], page_table + 3
    mov ecx, 511  ; The first 2 MiB, but for page 0.
.map:
    imul eax, ecx, 4096
    or eax, 3
    mov [page_table + 8 * ecx], eax
    loop .map
    mov eax, pml4
    mov cr3, eax
    mov eax, 1 << 5 | 1 << 9 | 1 << 10  ; PAE and SSE
    mov cr4, eax
    mov ecx, 0xc0000080  ; EFER
    rdmsr
    bts eax, 8
    wrmsr
    mov eax, 1 << 31 | 1 << 5 | 1 << 1 | 1  ; PG, NE, MP and PE
    mov cr0, eax
    lgdt [gdt_pointer]
    jmp CODE:long_mode

bits 64
long_mode:
    mov eax, DATA
    mov ds, eax
    mov es, eax
    mov ss, eax
    mov eax, tss
    mov [gdt + TASK + 2], ax
    shr eax, 16
    mov [gdt + TASK + 4], al
    mov eax, TASK
    ltr ax
    mov edi, idt + 16 * FIRST_IRQ  ; Faults get no handler.
.gate:
    mov dword [rdi + 4], interrupt
    mov dword [rdi], interrupt
    mov word [rdi + 2], CODE
    mov word [rdi + 4], 0x8e00
    add edi, 16
    cmp edi, idt + 16 * VECTORS
    jb .gate
    lidt [idt_pointer]
    call main
    ud2

; An interrupt only ends the wait. The main loop serves the devices.
interrupt:
    push rax
    mov al, 0x20
    out 0xa0, al
    out 0x20, al
    pop rax
    iretq

wait_for_interrupt:
    sti
    hlt
    cli
    ret

crash:
    mov eax, 0x28
    mov ds, eax
    ret

section .data
gdt:
    dq 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x0000890000000067, 0
gdt_pointer:
    dw $ - gdt - 1
    dq gdt
idt_pointer:
    dw 16 * VECTORS - 1
    dq idt

section .bss align=4096
pml4: resb 4096
pdpt: resb 4096
page_directory: resb 4096
page_table: resb 4096
idt: resb 16 * VECTORS
tss: resb 104
    alignb 16
stack: resb 8192
stack_top:

section .note.GNU-stack noalloc noexec nowrite progbits
