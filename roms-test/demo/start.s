# From a Multiboot loader to 64-bit mode, with paging, a GDT, a TSS and an IDT.
.intel_syntax noprefix
CODE = 0x08
DATA = 0x10
TASK = 0x18
FIRST_IRQ = 0x20
VECTORS = FIRST_IRQ + 16

.global _start, wait_for_interrupt, crash

.text
    .long 0x1badb002, 0, -0x1badb002

.code32
_start:
    lea esp, [stack_top]
    mov dword ptr [pml4], offset pdpt + 3
    mov dword ptr [pdpt], offset page_directory + 3
    mov dword ptr [page_directory], offset page_table + 3
    mov ecx, 511  # The first 2 MiB, but for page 0.
map_page:
    imul eax, ecx, 4096
    or eax, 3
    mov [page_table + 8 * ecx], eax
    loop map_page
    lea eax, [pml4]
    mov cr3, eax
    mov eax, 1 << 5 | 1 << 9 | 1 << 10  # PAE and SSE
    mov cr4, eax
    mov ecx, 0xc0000080  # EFER
    rdmsr
    bts eax, 8
    wrmsr
    mov eax, 1 << 31 | 1 << 5 | 1 << 1 | 1  # PG, NE, MP and PE
    mov cr0, eax
    lgdt [gdt_pointer]
    jmp CODE:long_mode

.code64
long_mode:
    mov eax, DATA
    mov ds, eax
    mov es, eax
    mov ss, eax
    lea eax, [tss]
    mov [gdt + TASK + 2], ax
    shr eax, 16
    mov [gdt + TASK + 4], al
    mov eax, TASK
    ltr ax
    lea edi, [idt + 16 * FIRST_IRQ]  # Faults get no handler.
set_gate:
    mov dword ptr [rdi + 4], offset interrupt
    mov dword ptr [rdi], offset interrupt
    mov word ptr [rdi + 2], CODE
    mov word ptr [rdi + 4], 0x8e00
    add edi, 16
    cmp edi, offset idt + 16 * VECTORS
    jb set_gate
    lidt [idt_pointer]
call_main:
    call main
    ud2

# An interrupt only ends the wait. The main loop serves the devices.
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

.data
gdt:
    .quad 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x0000890000000067, 0
gdt_pointer:
    .word . - gdt - 1
    .quad gdt
idt_pointer:
    .word 16 * VECTORS - 1
    .quad idt

.bss
    .balign 4096
pml4: .skip 4096
pdpt: .skip 4096
page_directory: .skip 4096
page_table: .skip 4096
idt: .skip 16 * VECTORS
tss: .skip 104
    .balign 16
stack: .skip 8192
stack_top:

.section .note.GNU-stack, "", @progbits
