// Prints its command line and two words through semihosting, and exits with status 42. A call that gives the
// wrong result makes the status 1.
.include "virt.inc"

// Passes a block of up to three fields, which stays at x19.
.macro call operation, first=xzr, second=xzr, third=xzr
    stp     \first, \second, [x19]
    str     \third, [x19, 16]
    mov     x1, x19
    mov     w0, \operation
    hlt     0xf000
.endm

.macro gives value
    cmp     x0, \value
    b.ne    failed
.endm

.macro open name, length, mode
    adr     x2, \name
    mov     x3, \mode
    mov     x4, \length
    call    0x01, x2, x3, x4
.endm

.macro write_line mode, text
    open    terminal, 3, \mode
    mov     x20, x0
    adr     x2, \text
    mov     x3, 4
    call    0x05, x20, x2, x3           // SYS_WRITE
    gives   0
.endm

main:
    ldr     x19, =SCRATCH
    add     x21, x19, 0x100             // A buffer.
    mov     x3, 0x400
    call    0x15, x21, x3               // SYS_GET_CMDLINE
    gives   0
    mov     x1, x21
    mov     w0, 0x04                    // SYS_WRITE0
    hlt     0xf000
    mov     x2, '\n'
    call    0x03, x2                    // SYS_WRITEC
    write_line 4, out
    write_line 8, err

    open    features, 21, 0
    mov     x20, x0
    call    0x0c, x20                   // SYS_FLEN
    gives   5
    mov     x3, 8
    call    0x06, x20, x21, x3          // SYS_READ
    gives   3
    ldrb    w0, [x21, 4]
    gives   3
    call    0x02, x20                   // SYS_CLOSE
    gives   0

    mov     x2, 99
    mov     x3, 4
    call    0x05, x2, x21, x3           // To a handle that was never opened.
    gives   4
    open    host_file, 9, 0
    gives   -1
    call    0x13                        // SYS_ERRNO
    gives   13

    ldr     x2, =0x20026                // ADP_Stopped_ApplicationExit
    mov     x3, 42
    call    0x18, x2, x3                // SYS_EXIT
failed:
    call    0x18

terminal:   .asciz ":tt"
features:   .asciz ":semihosting-features"
host_file:  .asciz "/dev/null"
out:        .ascii "out\n"
err:        .ascii "err\n"
    .balign 4
