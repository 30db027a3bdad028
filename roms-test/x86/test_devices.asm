; pc-testdev and pci-testdev, on a board with no display card.
%include "rom.inc"

TEST_MEMORY equ 0xff000000
IO_APIC equ 0xfec00000
BAR equ 0xe0000000
LINE equ 20
LINE_VECTOR equ 40

%macro select_config 1          ; offset in function 00:02.0
    mov eax, 1 << 31 | 2 << 11 | %1
    mov dx, 0xcf8
    out dx, eax
    mov dx, 0xcfc
%endmacro

%macro write_config 2
    select_config %1
    mov eax, %2
    out dx, eax
%endmacro

main:
    to_protected
    mov eax, 0x12345678
    out 0xe0, eax
    mov al, 0xab
    out 0xe1, al
    in eax, 0xe0
    equal eax, 0x1234ab78
    mov dword [TEST_MEMORY + 0xffe], 0x11223344
    equal word [TEST_MEMORY + 0x1000], 0x1122

    mov dword [0xfee000f0], 0x1ff
    mov dword [IO_APIC], 0x10 + 2 * LINE
    mov dword [IO_APIC + 0x10], LINE_VECTOR
    mov dx, 0x2000 + LINE
    mov al, 1
    sti
    traps LINE_VECTOR, out dx, al
    cli

    select_config 0
    in eax, dx
    equal eax, 0x00051b36
    write_config 0x10, BAR
    write_config 0x14, 0xc000
    write_config 0x04, 3
    mov byte [BAR], 1
    equal byte [BAR + 1], 2
    mov ebx, [BAR + 4]
    mov eax, [BAR + 8]
    mov [BAR + ebx], ax
    mov [BAR + ebx], al         ; The wrong width is not counted.
    mov [BAR + ebx], ax
    equal dword [BAR + 12], 2
    mov dx, 0xc00c              ; The other BAR has a count of its own.
    in eax, dx
    equal eax, 0
    passed
end_rom
