; SVM: intercepts, injection, virtual interrupts and nested paging (AMD APM vol. 2, chapter 15).
%include "rom.inc"

VM_HSAVE_PA equ 0xc0010117
VMCB equ 0x20000
PORT_MAP equ 0x22000
MSR_MAP equ 0x26000
NESTED4 equ 0x30000
NESTED3 equ 0x31000
NESTED2 equ 0x32000
SECOND_PAGE equ 0x200000

EXCEPTIONS equ VMCB + 0x08
INTERCEPTS equ VMCB + 0x0c              ; Its bit 0 stands for the exit 0x60.
ASID equ VMCB + 0x58
VIRTUAL_INTERRUPT equ VMCB + 0x60
EXIT_CODE equ VMCB + 0x70
INFO1 equ VMCB + 0x78
INFO2 equ VMCB + 0x80
INTERRUPTED equ VMCB + 0x88
NESTING equ VMCB + 0x90
INJECTION equ VMCB + 0xa8
SAVED equ VMCB + 0x400
GUEST_IDT_LIMIT equ SAVED + 0x84
GUEST_RFLAGS equ SAVED + 0x170
GUEST_RIP equ SAVED + 0x178
GUEST_RAX equ SAVED + 0x1f8
GUEST_CR2 equ SAVED + 0x240

EXIT_EXCEPTION equ 0x40
EXIT_VINTR equ 0x64
EXIT_CPUID equ 0x72
EXIT_IOIO equ 0x7b
EXIT_MSR equ 0x7c
EXIT_SHUTDOWN equ 0x7f
EXIT_VMRUN equ 0x80
EXIT_VMMCALL equ 0x81
EXIT_NPF equ 0x400
VALID equ 1 << 31
VECTOR equ 0x20

%macro intercept 1
    bts qword [INTERCEPTS], %1 - 0x60
%endmacro

%macro exits 2                  ; where the guest starts, exit code
    mov qword [GUEST_RIP], %1
    mov eax, VMCB
    vmrun
    equal dword [EXIT_CODE], %2
%endmacro

%macro copy_control 2           ; register, offset in the saved state
    mov rax, %1
    mov [SAVED + %2], rax
%endmacro

main:
    to_protected
    map_four_levels
    mov dword [LEVEL2 + 8], SECOND_PAGE | PAGE_OPEN | PAGE_LARGE
    to_long
    mov eax, VMCB
    faults UD, 0, vmrun
    faults UD, 0, vmmcall
    write_msr EFER, EFER_LME | EFER_LMA | EFER_SVME
    write_msr VM_HSAVE_PA, 0x21000
    mov eax, VMCB + 8
    faults GP, 0, vmrun

    ; The guest is much as the host.
    mov dword [SAVED + 0x10], CODE64 | (0x200 | PRESENT | READABLE) << 16
    mov dword [SAVED + 0x20], DATA | (PRESENT | WRITABLE) << 16
    mov dword [SAVED + 0x64], PAST_GDT - 1
    mov dword [SAVED + 0x68], gdt
    mov dword [GUEST_IDT_LIMIT], 16 * VECTORS - 1
    mov dword [SAVED + 0x88], idt64
    mov dword [SAVED + 0xd0], EFER_LME | EFER_LMA | EFER_SVME
    copy_control cr4, 0x148
    copy_control cr3, 0x150
    copy_control cr0, 0x158
    mov dword [SAVED + 0x1d8], SPARE_STACK
    mov dword [VMCB + 0x40], PORT_MAP
    mov dword [VMCB + 0x48], MSR_MAP
    mov dword [ASID], 1
    exits identify, -1                  ; VMRUN must be intercepted.
    intercept EXIT_VMRUN
    intercept EXIT_VMMCALL
    intercept EXIT_SHUTDOWN

    exits identify, EXIT_VMMCALL
    equal ebx, "Auth"
    equal eax, VMCB
    intercept EXIT_CPUID
    mov qword [GUEST_RAX], 7
    exits identify, EXIT_CPUID
    equal qword [GUEST_RIP], identify.at
    equal qword [GUEST_RAX], 0

    intercept EXIT_IOIO
    exits write_port, EXIT_VMMCALL
    mov byte [PORT_MAP + 0x81 / 8], 1 << 0x81 % 8
    exits write_port, EXIT_IOIO
    mov eax, [INFO1]
    and eax, 0xffff007f
    equal eax, 0x80 << 16 | 2 << 4
    equal qword [INFO2], write_port.after

    intercept EXIT_MSR
    mov byte [MSR_MAP + 0x800 + 0x80 / 4], 2
    exits touch_efer, EXIT_MSR
    equal qword [GUEST_RIP], touch_efer.write
    equal qword [INFO1], 1

    ; An intercepted page fault leaves CR2 alone.
    mov dword [EXCEPTIONS], 1 << PF | 1 << GP
    mov ebx, 2 * SECOND_PAGE
    exits store, EXIT_EXCEPTION + PF
    equal qword [INFO1], 2
    equal qword [INFO2], rbx
    equal qword [GUEST_CR2], 0

    ; An injected event goes through the guest's IDT. One that cannot be delivered is handed back.
    expect UD, 0, spin, call_host
    mov dword [INJECTION], VALID | 3 << 8 | UD
    exits spin, EXIT_VMMCALL
    test dword [INJECTION], VALID
    holds z
    mov dword [INJECTION], VALID | VECTORS
    exits spin, EXIT_EXCEPTION + GP
    equal dword [INTERRUPTED], VALID | VECTORS

    ; A virtual interrupt waits for IF, for the shadow of STI and for a low enough priority.
    mov dword [VIRTUAL_INTERRUPT], 1 << 24 | 2 << 16 | 1 << 8 | 2
    mov dword [VIRTUAL_INTERRUPT + 4], VECTOR
    exits allow_interrupts, EXIT_VMMCALL
    mov qword [GUEST_RFLAGS], 2
    mov byte [VIRTUAL_INTERRUPT], 1
    expect VECTOR, 0, allow_interrupts.open, call_host
    exits allow_interrupts, EXIT_VMMCALL
    equal dword [expected + Expectation.vector], -1
    equal byte [VIRTUAL_INTERRUPT + 1], 0
    mov qword [GUEST_RFLAGS], 2
    mov byte [VIRTUAL_INTERRUPT + 1], 1
    intercept EXIT_VINTR
    exits allow_interrupts, EXIT_VINTR
    equal qword [GUEST_RIP], allow_interrupts.open
    mov dword [VIRTUAL_INTERRUPT], 0

    ; Nested paging. The guest's second large page is at first absent, and then the host's first.
    mov dword [NESTED4], NESTED3 | PAGE_OPEN
    mov dword [NESTED3], NESTED2 | PAGE_OPEN
    mov dword [NESTED2], PAGE_OPEN | PAGE_LARGE
    mov dword [VMCB + 0xb0], NESTED4
    mov byte [NESTING], 1
    mov ebx, SECOND_PAGE + SCRATCH
    exits store, EXIT_NPF
    equal dword [INFO1], 6
    equal dword [INFO1 + 4], 1
    equal qword [INFO2], rbx
    mov dword [NESTED2 + 8], PAGE_OPEN | PAGE_LARGE
    exits store, EXIT_VMMCALL
    equal byte [SCRATCH], 0x5a
    test byte [NESTED2 + 8], PAGE_D
    holds nz
    and byte [NESTED2 + 8], ~PAGE_W
    exits store, EXIT_NPF
    equal dword [INFO1], 7

    mov dword [EXCEPTIONS], 0
    mov dword [GUEST_IDT_LIMIT], 0
    exits undefined, EXIT_SHUTDOWN
    passed

identify:
    xor eax, eax
.at:
    cpuid
call_host:
    vmmcall

write_port:
    out 0x80, ax
.after:
    vmmcall

touch_efer:
    mov ecx, EFER
    rdmsr
.write:
    wrmsr

store:
    mov byte [rbx], 0x5a
    vmmcall

allow_interrupts:
    nop
    sti
    nop
.open:
    vmmcall

spin:
    jmp spin

undefined:
    ud2
end_rom
