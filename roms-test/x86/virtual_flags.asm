; CR4.VME and CR4.PVI (Intel SDM vol. 3, 21.3 and 21.4).
%include "rom.inc"

REDIRECTED equ 0x21
TRAPPED equ 0x22
redirection equ io_bitmap - 32

%macro image_is 2               ; flags, their values
    pushf
    pop ax
    and ax, %1
    equal ax, %2
%endmacro

main:
    to_protected
    change cr4, or, CR4_VME
    mov byte [redirection + REDIRECTED / 8], 1 << TRAPPED % 8
    mov dword [4 * REDIRECTED], own_handler

    to_virtual8086 0
    image_is FLAG_IF | FLAG_IOPL3, FLAG_IOPL3
    sti
    image_is FLAG_IF, FLAG_IF
    faults GP, 0, pushfd
    saved_flag FLAG_VIF | FLAG_IF | FLAG_IOPL3, FLAG_VIF
    int REDIRECTED
    equal bx, FLAG_IOPL3                ; The handler ran with VIF clear.
    equal cx, FLAG_IOPL3 | FLAG_IF
    image_is FLAG_IF, FLAG_IF
    faults GP, 0, int TRAPPED
    push word 0
    popf
    image_is FLAG_IF, 0
    push word FLAG_TF
    faults GP, 0, popf
    to_kernel
bits 32

    to_virtual8086 FLAG_VIP
    cli
    faults GP, 0, sti
    push word FLAG_IF
    faults GP, 0, popf
    push word 0
    push word main
    faults GP, 0, iret
    to_kernel
bits 32

    ; With IOPL 3 the real flag is used, and an interrupt is still redirected.
    to_virtual8086 FLAG_IOPL3 | FLAG_VIF
    int REDIRECTED
    equal cx, FLAG_IOPL3
    to_kernel
bits 32
    saved_flag FLAG_VIF, FLAG_VIF

    to_user
    faults GP, 0, sti
    to_kernel
    change cr4, or, CR4_PVI
    to_user
    sti
    to_kernel
    saved_flag FLAG_VIF | FLAG_IF, FLAG_VIF
    to_user FLAG_VIP
    cli
    faults GP, 0, sti
    to_kernel
    passed

bits 16
own_handler:
    pushf
    pop bx
    and bx, FLAG_IF | FLAG_IOPL3
    mov cx, [esp + 4]
    and cx, FLAG_IF | FLAG_IOPL3
    iret
end_rom
