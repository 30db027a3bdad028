// Calls a function and stores its result, for the debugger's tests.
.include "virt.inc"

main:
    ldr     x0, =SCRATCH
    mov     sp, x0
    mov     x0, 3 << 20
    msr     cpacr_el1, x0
    mov     x0, 5
    bl      factorial
returned:
    adr     x1, counter
store:
    str     w0, [x1]
convert:
    scvtf   d1, w0
read_back:
    ldr     w2, [x1]
spin:
    tbnz    x19, 30, spin               // A debugger may set it.
    psci    SYSTEM_OFF

factorial:
    .cfi_startproc
    stp     x20, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x20, -16
    .cfi_offset x30, -8
    mov     x20, x0
    mov     x0, 1
    cbz     x20, done
    sub     x0, x20, 1
recurse:
    bl      factorial
    mul     x0, x0, x20
done:
    ldp     x20, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x20
    .cfi_restore x30
    ret
    .cfi_endproc

counter:
    .word   0
