// Long descriptors (LPAE): three levels, the split between the two tables, and permissions.
.include "checks.inc"

.set ROOT, 0x40100000; .set MIDDLE, 0x40101000; .set PAGES, 0x40102000; .set UPPER, 0x40103000
.set FRAME, 0x40200000
.set BLOCK, 0x401; .set PAGE, 0x403; .set TABLE, 0b11  // With the access flag.
.set USER, 1 << 6; .set READ_ONLY, 1 << 7
.set PXN, 1 << 21; .set XN, 1 << 22; .set TABLE_XN, 1 << 28; .set TABLE_READ_ONLY, 1 << 30  // In the upper word.
.set AT, 0x1000
.set LONG, 1 << 9; .set WRITE, 1 << 11; .set EAE, 1 << 31

.macro map place, low, high=0
    poke \place, \low
    poke \place + 4, \high
    flush_tlb
.endm
// A status of 0 means that it succeeds.
.macro gives status, mode, instruction, address=AT
    li r0, \address
    try \mode
    \instruction
    .if \status
        catch_data_abort LONG | \status, \address, 0xa3f
    .else
        catch_nothing
    .endif
.endm
.macro runs status, mode
    li r0, AT + 8
    try \mode
    blx r0
    .if \status
        catch PREFETCH_ABORT, AT + 12
        expect_in ifsr, LONG | \status
    .else
        catch_nothing
    .endif
.endm
.macro point_at table, root
    li r0, \root
    mov r1, #5 << 16  // An ASID.
    mcrr p15, \table, r0, r1, c2
    flush_tlb
.endm

main:
    poke FRAME + 4, 0x1111
    poke FRAME + 8, 0xe12fff1e  // bx lr
    map ROOT + 8, 0x40000000 | BLOCK | USER
    set ttbcr, EAE
    set prrr, 0xff  // MAIR0
    point_at 0, ROOT
    flip sctlr, 1

// A fault says how far the walk came.
    gives 0x05, SVC, "ldr r1, [r0]"
    map ROOT, MIDDLE | TABLE
    gives 0x06, SVC, "ldr r1, [r0]"
    map MIDDLE, FRAME | BLOCK
    gives 0, SVC, "ldr r1, [r0]", 4
    expect r1, 0x1111
    gives 0x0e, USR, "ldr r1, [r0]"
    map MIDDLE, PAGES | TABLE
    gives WRITE | 0x07, SVC, "str r1, [r0]"
    map PAGES + 8, FRAME | TABLE
    gives 0x0b, SVC, "ldr r1, [r0]"

// Permissions, of pages and of tables. Unlike AArch64's EL1, this one may run what User mode can write.
    map PAGES + 8, FRAME | PAGE
    gives 0, SVC, "str r1, [r0]"
    gives 0x0f, SVC, "ldrt r1, [r0]"
    runs 0x0f, USR
    map PAGES + 8, FRAME | PAGE | USER | READ_ONLY
    gives 0, USR, "ldr r1, [r0]"
    gives WRITE | 0x0f, SVC, "str r1, [r0]"
    map PAGES + 8, FRAME | PAGE | USER, XN
    runs 0x0f, SVC
    map PAGES + 8, FRAME | PAGE | USER, PXN
    runs 0x0f, SVC
    runs 0, USR
    map PAGES + 8, FRAME | PAGE | USER
    runs 0, SVC
    map MIDDLE, PAGES | TABLE, TABLE_XN | TABLE_READ_ONLY
    runs 0x0f, SVC
    gives WRITE | 0x0f, USR, "str r1, [r0]"
    map MIDDLE, PAGES | TABLE

// WXN and UWXN. This program moves to a read-only view of itself first.
    map ROOT + 16, 0x40000000 | BLOCK | USER
    add r11, #0x40000000
    poke ROOT + 8, 0x40000000 | BLOCK | USER | READ_ONLY
    flush_tlb
    flip sctlr, 1 << 20
    runs 0x0f, SVC
    runs 0, USR
    flip sctlr, 1 << 20 | 1 << 19
    runs 0x0f, USR
    flip sctlr, 1 << 19
    map 0x40000000 + ROOT + 8, 0x40000000 | BLOCK | USER
    sub r11, #0x40000000

// PAR has all 40 bits.
    map PAGES + 8, FRAME | PAGE, 0x12
    set ats1cpr, AT
    mrrc p15, 0, r0, r1, c7
    expect r0, FRAME | 1 << 11, 0xfffff801
    expect r1, 0xff000012
    set ats1cuw, AT
    expect_in par, 1 << 11 | 0x0f << 1 | 1, 0x87f

// TTBR0 has 2 GiB. TTBR1 has the top 1 GiB, from level 2, and the gap between them faults.
    map UPPER + 8, FRAME | BLOCK
    point_at 1, UPPER
    set ttbcr, EAE | 2 << 16 | 1
    flush_tlb
    gives 0, SVC, "ldr r1, [r0]", 0xc0200004
    expect r1, 0x1111
    gives 0x05, SVC, "ldr r1, [r0]", 0x80000000
    set ttbcr, EAE | 1 << 23 | 2 << 16 | 1
    flush_tlb
    gives 0x05, SVC, "ldr r1, [r0]", 0xc0200004
    b finish
