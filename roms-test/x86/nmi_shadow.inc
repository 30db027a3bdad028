; Lets the PIT send 100 NMIs into a loop with an STI, and counts in EBX those that come right after the STI.
%macro count_nmis_after_sti 0
    set_gate idt + 8 * NMI, CODE, %%handler, PRESENT | INTERRUPT_GATE
    xor ebx, ebx
    xor ecx, ecx
    mov al, 0x34                        ; Counter 0 repeats every 3 ticks, which is no multiple of the loop's time.
    out 0x43, al
    mov al, 3
    out 0x40, al
    mov al, 0
    out 0x40, al
    mov dword [0xfec00000], 0x14        ; The I/O APIC's input 2.
    mov dword [0xfec00010], 4 << 8
%%again:
    cli
    sti
%%shadowed:
    cmp ecx, 100
    jb %%again
    cli
    mov dword [0xfec00010], 1 << 16
    jmp %%done
%%handler:
    inc ecx
    cmp dword [esp], %%shadowed
    jne %%elsewhere
    inc ebx
%%elsewhere:
    iret
%%done:
%endmacro
