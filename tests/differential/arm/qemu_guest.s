@ Runs cases inside qemu-arm, for qemu.cpp, which has the same addresses. It lives in a signal handler: the host
@ writes a case into the handler's frame, the return from the signal starts it, and the next signal ends it.
        .syntax unified
        .arch armv7-a

        .equ    CODE, 0x10000
        .equ    DATA, 0x2e000
        .equ    PRIVATE, 0x76540000     @ This program is linked here.
        .equ    STACK, PRIVATE + 0x8000
        .equ    END, PRIVATE + 0x10000
        .equ    PAGE, 0x1000
        .equ    LONGEST_CODE, 128
        .equ    SHARED_FILE, 3          @ Holds the data and then the stack.

        .equ    EXIT, 1
        .equ    READ, 3
        .equ    WRITE, 4
        .equ    MUNMAP, 91
        .equ    RT_SIGRETURN, 173
        .equ    RT_SIGACTION, 174
        .equ    SIGALTSTACK, 186
        .equ    MMAP2, 192

        .macro  call    number, arguments:vararg
        adr     r7, 8f
        ldm     r7, {r0-r5}
        mov     r7, #\number
        svc     #0
        b       9f
8:      .word   \arguments
9:
        .endm

        .global _start
_start: call    MUNMAP, PAGE, PRIVATE - PAGE
        call    MUNMAP, END, 0xff000000 - END
        call    MMAP2, CODE, PAGE, 7, 0x32, -1, 0               @ Any access; fixed, private and anonymous.
        call    MMAP2, DATA, 2 * PAGE, 3, 0x11, SHARED_FILE, 0  @ Read and write; fixed and shared.
        call    MMAP2, STACK, END - STACK, 3, 0x11, SHARED_FILE, 2
        call    SIGALTSTACK, stack, 0
        .irp    signal, 4, 5, 7, 11                             @ SIGILL, SIGTRAP, SIGBUS and SIGSEGV
        call    RT_SIGACTION, \signal, action, 0, 8
        .endr
        mov     r0, #CODE
        mvn     r1, #0
1:      str     r1, [r0], #4
        cmp     r0, #CODE + PAGE
        bne     1b
        udf

@ Tells the host where the frame is, and waits for either new code or one byte.
handler:
        push    {r1, r2}
        mov     r0, #1
        mov     r1, sp
        mov     r2, #8
        mov     r7, #WRITE
        svc     #0
        mov     r0, #0
        ldr     r1, =STACK
        mov     r2, #LONGEST_CODE
        mov     r7, #READ
        svc     #0
        cmp     r0, #1
        movlt   r7, #EXIT
        svclt   #0
        beq     2f
        mov     r3, #CODE
1:      subs    r2, #4
        ldr     r0, [r1, r2]
        str     r0, [r3, r2]
        bne     1b
2:      add     sp, #8
        clrex
        mov     r7, #RT_SIGRETURN
        svc     #0

stack:  .word   STACK, 0, END - STACK
action: .word   handler, 0x0c000004, handler, 0, 0              @ SA_ONSTACK, SA_RESTORER and SA_SIGINFO
