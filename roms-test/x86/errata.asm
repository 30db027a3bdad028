; For -cpu qemu64 on a board of revision 2: the mistakes that a stock guest's recording may depend on.
%include "rom.inc"
%include "nmi_shadow.inc"

IPI equ 40

main:
    to_protected
    mov al, 0xff
    out 0x21, al
    xor ecx, ecx
    faults GP, 0, rdmsr
    write_msr 0x174, 5 << 32
    rdmsr
    equal edx, 5

    mov dword [0xfee000f0], 0x1ff
    mov dword [0xfee00300], 1 << 18 | IPI
    mov edi, SCRATCH
    mov ecx, 5
    expect IPI, 0, .repeat, .interrupted
    sti
.repeat:
    rep stosb
    ud2
.interrupted:
    cli
    saved_flag FLAG_RF, 0

    count_nmis_after_sti
    test ebx, ebx
    holds nz

    fldz                                ; After a reset the stack is full, and no exception is masked.
    fwait

    write_msr 0xc0000100, 5
    load fs, 3
    rdmsr
    equal eax, 0
    to_user
    selector_is fs, 3
    set_segment FIRST, 0, 0xff, PRESENT | RING3 | READABLE | BIG
    faults GP, 0, call (FIRST | 3):0x100
    equal word [esp - 4], USER_CODE     ; It has pushed already.
    to_kernel
    passed
end_rom
