; Like the notebook, but for the first file on the second hard disk, which has the FAT12 volume of a 1.44 MB
; floppy. It flushes the disk after each letter.
%include "sector.inc"

ROOT_SECTOR equ 19
TEXT_SECTOR equ 33
ROOT equ 0x8000
ENTRY equ ROOT + 32                     ; After the volume's label.
TEXT equ 0x8200

%macro transfer 3
    mov word [packet + 2], 1
    mov word [packet + 4], %3
    mov word [packet + 8], %2
    mov ax, %1 << 8
    mov si, packet
    mov dx, 0x81
    int 0x13
%endmacro

main:
    sti
show:
    transfer 0x42, ROOT_SECTOR, ROOT
    transfer 0x42, TEXT_SECTOR, TEXT
    mov si, TEXT
    mov cx, [ENTRY + 28]
    mov dx, 0x3f8
    rep outsb
    mov al, `\n`
    out dx, al
wait_for_key:
    mov dx, 0x3fd
    in al, dx
    test al, 1
    jnz take_key
    hlt
    jmp wait_for_key
take_key:
    mov dx, 0x3f8
    in al, dx
    cmp al, '.'
    je finish
add_letter:
    mov [si], al
    inc word [ENTRY + 28]
    or byte [ENTRY + 11], 0x20          ; The archive attribute
    transfer 0x43, TEXT_SECTOR, TEXT
    transfer 0x43, ROOT_SECTOR, ROOT
    mov dx, 0x1f7
    mov al, 0xe7                        ; FLUSH CACHE, to the drive that the BIOS has left selected.
    out dx, al
.busy:
    in al, dx
    test al, 0x80
    jnz .busy
written:
    jmp show
finish:
    mov al, 0
    out 0xf4, al

packet:
    dw 16, 0, 0, 0, 0, 0, 0, 0

end_sector
