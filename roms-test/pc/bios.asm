; A BIOS that writes "r" to port 0xe9 at each reset, and then obeys a key from the serial port:
; k resets through the keyboard controller, t by a triple fault, h halts, and any other is the exit code.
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
    out 0xf4, al
reset:
    mov al, 0xfe
    out 0x64, al
crash:
    lidt [cs:no_table]
    ud2
halt:
    hlt

no_table: times 6 db 0
    times 0xfff0 - ($ - $$) db 0
    jmp 0xf000:start
    times 0x10000 - ($ - $$) db 0
