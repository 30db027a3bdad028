; Real mode, unreal mode and the A20 gate.
%include "rom.inc"

main:
    ; Limits.
    mov al, [0xffff]
    faults GP, 0, mov ax, [0xffff]
    faults STACK_FAULT, 0, mov ax, [ss:0xffff]
    mov ebx, 0x10000
    faults GP, 0, mov al, [ebx]
    faults GP, 0, jmp ebx
    faults GP, 0, jmp dword 0:0x10000

    ; Offsets wrap at 64 KiB, and so does a short jump.
    mov word [SCRATCH], 0x1234
    mov bx, 0xffff
    equal word [bx + SCRATCH + 1], 0x1234
    load es, 0x2000
    mov word [es:0xfffc], 0x04eb        ; jmp 0x0002
    mov byte [es:0x0002], 0xcb          ; retf
    call 0x2000:0xfffc
    mov word [es:0xfffc], 0x04e2        ; loop 0x0002
    mov cx, 5
    call 0x2000:0xfffc
    equal cx, 4
    mov dword [es:0xfffc], 0xcb0003e8   ; call 0x0002; retf
    mov word [es:0x0002], 0xc341        ; inc cx; ret
    call 0x2000:0xfffc
    equal cx, 5

    ; A repeated store stops at the limit, with its registers at the step that faults.
    mov edi, 0xff00
    mov ecx, 0x200
    faults GP, 0, a32 rep stosb
    equal edi, 0x10000
    equal ecx, 0x100
    mov di, 0xfff0
    mov cx, 0x20
    mov al, 0x5a
    rep stosb
    equal di, 0x10
    equal byte [es:0x000f], 0x5a
    equal byte [es:0x0010], 0

    ; Faults of instructions.
    xor cx, cx
    faults DE, 0, div cx
    mov ax, -256
    mov cl, -2
    faults DE, 0, idiv cl
    faults DE, 0, aam 0
    mov dword [SCRATCH], 9 << 16 | 5
    mov ax, 9
    bound ax, [SCRATCH]
    inc ax
    faults BR, 0, bound ax, [SCRATCH]
    traps BREAKPOINT, int3
    mov al, 0x7f
    add al, 1
    traps OVERFLOW, into
    faults UD, 0, db 0xf0, 0x01, 0xc0   ; lock add ax, ax
    faults UD, 0, db 0x8e, 0xc8         ; mov cs, ax
    faults UD, 0, sldt ax
    faults UD, 0, arpl ax, bx
    faults UD, 0, andn eax, eax, eax
    faults GP, 0, sysenter
    times 14 db 0x3e
    nop
    faults GP, 0, db 15 dup 0x3e, 0x90
    lidt [ivt_pointer]
    faults GP, 0, int VECTORS
    mov eax, CR0_PG
    faults GP, 0, mov cr0, eax

    ; Undocumented, but every CPU has them.
    stc
    salc
    equal al, 0xff
    db 0xd0, 0xf0                       ; shl al, 1 as /6
    equal al, 0xfe
    db 0xf6, 0xc8, 0x01                 ; test al, 1 as /1
    holds z

    ; A20.
    load es, 0xffff
    mov al, 2
    out 0x92, al
    mov word [SCRATCH], 1
    mov word [es:SCRATCH + 0x10], 2
    equal word [SCRATCH], 1
    mov al, 0
    out 0x92, al
    equal word [es:SCRATCH + 0x10], 1
    mov al, 2
    out 0x92, al
    equal word [es:SCRATCH + 0x10], 2

    ; An IRET that sets DF or TF has its effect on the very next instruction.
    mov si, SCRATCH
    push FLAG_DF
    push cs
    push .goes_down
    iret
.goes_down:
    lodsb
    cld
    equal si, SCRATCH - 1
    expect DEBUG, 0, .stepped, .resumed
    push FLAG_TF
    push cs
    push .steps
    iret
.steps:
    nop
.stepped:
    hlt
.resumed:

    ; Through 32-bit and 16-bit protected mode, and back with FS left at 4 GiB.
    to_protected
    load fs, DATA
    load es, CODE16
    load gs, 0
    jmp CODE16:.small
bits 16
.small:
    load ss, DATA16
    mov ds, ax
    change cr0, and, ~CR0_PE
    jmp 0:.real
.real:
    load ss, 0
    mov ds, ax
    lidt [ivt_pointer]
    load fs, 1
    equal word [dword fs:0x100000 + SCRATCH - 0x10], 2
    faults GP, 0, mov ax, [dword 0x100000]

    ; A load makes plain data of what was code, or null.
    load es, 0
    load gs, SCRATCH / 16
    mov word [es:SCRATCH], 3
    equal word [gs:0], 3
    passed
end_rom
