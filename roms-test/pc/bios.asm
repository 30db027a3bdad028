; A BIOS that writes "r" to port 0xe9 at each reset, and then obeys a key from the serial port:
; k resets through the keyboard controller, t by a triple fault, h halts, + adds one to the first byte of the
; disk and writes that to port 0xe9, and any other is the exit code.
bits 16
start:
    mov al, 'r'
    out 0xe9, al
    mov dx, 0x3fd
poll:
    in al, dx
    test al, 1
    jz poll
    mov dx, 0x3f8
    in al, dx
    cmp al, 'k'
    je reset
    cmp al, 't'
    je crash
    cmp al, 'h'
    je halt
    cmp al, '+'
    je count
    out 0xf4, al
reset:
    mov al, 0xfe
    out 0x64, al
crash:
    lidt [cs:no_table]
    ud2
halt:
    hlt

count:
    mov bl, 0x20                        ; READ SECTORS
    call command
    rep insw
    inc byte [0]
    mov bl, 0x30                        ; WRITE SECTORS
    call command
    rep outsw
    call wait_for_disk
    mov al, [0]
    out 0xe9, al
    mov dx, 0x3fd
    jmp poll

; Gives the disk the command in BL, for its first sector, and prepares to move that to or from address 0.
command:
    call wait_for_disk
    mov dx, 0x1f2
    mov si, first_sector
.register:
    cs outsb
    inc dx
    cmp dx, 0x1f7
    jne .register
    mov al, bl
    out dx, al
    call wait_for_disk
    mov dx, 0x1f0
    mov cx, 256
    xor si, si
    xor di, di
    ret

wait_for_disk:
    mov dx, 0x1f7
    in al, dx
    test al, 0x80
    jnz wait_for_disk
    ret

first_sector: db 1, 0, 0, 0, 0xe0
no_table: times 6 db 0
    times 0xfff0 - ($ - $$) db 0
    jmp 0xf000:start
    times 0x10000 - ($ - $$) db 0
