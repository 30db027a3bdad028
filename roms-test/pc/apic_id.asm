; A BIOS that times a read of the APIC's ID, and one of its task priority. It exits with the whole
; microseconds of the first in bits 0 and 1, and of the second above them.
bits 16

APIC equ 0x1000                 ; Within real mode's reach.
BASE_MSR equ 0x1b
ENABLED_BOOTSTRAP equ 0x900

start:
    mov ecx, BASE_MSR
    mov eax, APIC | ENABLED_BOOTSTRAP
    xor edx, edx
    wrmsr
    mov sp, 0x8000
    mov si, APIC + 0x80
    call time_read
    imul di, ax, 4
    mov si, APIC + 0x20
    call time_read
    or ax, di
    out 0xf4, al

time_read:
    rdtsc
    mov bx, ax
    mov ecx, [si]
    rdtsc
    sub ax, bx
    xor dx, dx
    mov cx, 1000
    div cx
    ret

    times 0xfff0 - ($ - $$) db 0
    jmp start
    times 0x10000 - ($ - $$) db 0
