// Short descriptors: their four sizes, permissions, domains, the access flag, and memory types.
.include "checks.inc"

.set ROOT, 0x40100000; .set OTHER_ROOT, 0x40104000; .set PAGES, 0x40108000
.set FRAME, 0x40200000
.set SECTION, 0x0000e; .set TABLE, 0b01; .set SMALL, 0x00e; .set LARGE, 0x00d  // Write-back memory.
.set SECTION_OPEN, SECTION | 3 << 10; .set PAGE_OPEN, SMALL | 3 << 4
.set AT, 0x10000000  // Where the checks map things.
.set WRITE, 1 << 11

.macro map_first address, descriptor, root=ROOT
    poke \root + 4 * ((\address) >> 20), \descriptor
    flush_tlb
.endm
.macro map_page descriptor, index=0
    poke PAGES + 4 * \index, \descriptor
    flush_tlb
.endm
.macro reads address, value
    li r0, \address
    try
    ldr r1, [r0]
    catch_nothing
    expect r1, \value
.endm
// A status of 0 means that it succeeds.
.macro gives status, mode, instruction, mask=0xe0f
    li r0, AT
    try \mode
    \instruction
    .if \status
        catch_data_abort \status, AT, \mask
    .else
        catch_nothing
    .endif
.endm
.macro runs status, mode
    li r0, AT + 8
    try \mode
    blx r0
    .if \status
        catch_prefetch_abort \status, AT + 8
    .else
        catch_nothing
    .endif
.endm
.macro allows ap2, ap, privileged_read, privileged_write, user_read, user_write
    map_page FRAME | SMALL | \ap2 << 9 | \ap << 4
    gives (1 - \privileged_read) * 0xf, SVC, "ldr r1, [r0]"
    gives (1 - \privileged_write) * (WRITE | 0xf), SVC, "str r1, [r0, #0]"
    gives (1 - \user_read) * 0xf, USR, "ldr r1, [r0]"
    gives (1 - \user_write) * (WRITE | 0xf), USR, "str r1, [r0, #0]"
    gives (1 - \user_read) * 0xf, SVC, "ldrt r1, [r0]"
    runs (1 - \user_read) * 0xf, USR
.endm

main:
    poke FRAME + 4, 0x1111
    poke FRAME + 8, 0xe12fff1e  // bx lr
    poke FRAME + 0x5004, 0x2222
    poke 0x41234568, 0x3333
    map_first 0x40000000, 0x40000000 | SECTION_OPEN
    map_first 0x40100000, 0x40100000 | SECTION_OPEN
    set ttbr0, ROOT
    set dacr, 0x55555555
    flip sctlr, 1

// The four sizes.
    gives 0x005, SVC, "ldr r1, [r0]"
    runs 0x005, SVC
    map_first AT, FRAME | SECTION_OPEN
    reads AT + 0x5004, 0x2222
    map_first AT + 0x200000, 0x41000000 | 1 << 18 | SECTION_OPEN
    reads AT + 0x234568, 0x3333
    map_first AT, PAGES | TABLE | 3 << 5
    gives WRITE | 0x037, SVC, "str r1, [r0]", 0xeff
    map_page FRAME | LARGE | 3 << 4, 5
    reads AT + 0x5004, 0x2222
    map_page FRAME | PAGE_OPEN
    reads AT + 4, 0x1111

// Arm ARM, "VMSAv7 MMU access permissions".
    allows 0, 0, 0, 0, 0, 0
    allows 0, 1, 1, 1, 0, 0
    allows 0, 2, 1, 1, 1, 0
    allows 0, 3, 1, 1, 1, 1
    allows 1, 1, 1, 0, 0, 0
    allows 1, 3, 1, 0, 1, 0

// XN binds both levels and PXN one.
    map_page FRAME | PAGE_OPEN | 1
    runs 0x00f, SVC
    runs 0x00f, USR
    map_page FRAME | PAGE_OPEN
    runs 0, SVC
    map_first AT, PAGES | TABLE | 3 << 5 | 1 << 2
    runs 0x00f, SVC
    runs 0, USR
    map_first AT, FRAME | SECTION_OPEN | 1
    runs 0x00d, SVC

// A change of DACR needs no flush, however often it comes.
    map_first AT, PAGES | TABLE | 3 << 5
    mov r9, #3
2:  set dacr, 0x55555555
    gives 0, SVC, "ldr r1, [r0]"
    gives 0, SVC, "ldrt r1, [r0]"
    gives 0, USR, "ldr r1, [r0]"
    runs 0, SVC
    set dacr, 0x55555515
    gives 0x03b, SVC, "ldr r1, [r0]", 0xeff
    gives 0x03b, SVC, "ldrt r1, [r0]", 0xeff
    gives 0x03b, USR, "ldr r1, [r0]", 0xeff
    runs 0x00b, SVC
    subs r9, #1
    bne 2b
    map_first AT, FRAME | SECTION | 4 << 5 | 1 << 4
    set dacr, 0x55555755
    gives 0, USR, "str r1, [r0]"
    gives 0, SVC, "str r1, [r0]"
    runs 0, SVC
    set dacr, 0x55555555
    gives WRITE | 0x04d, SVC, "str r1, [r0]", 0xeff
    set dacr, 0x55555455
    gives 0x049, SVC, "ldr r1, [r0]", 0xeff
    set dacr, 0x55555555

// With SCTLR.AFE, AP[0] is the access flag.
    map_first AT, PAGES | TABLE
    map_page FRAME | SMALL | 2 << 4
    flip sctlr, 1 << 29
    gives 0x006, SVC, "ldr r1, [r0]"
    flip sctlr, 1 << 29

// Address translation operations.
    set ats1cpr, AT + 4
    expect_in par, FRAME, 0xfffff803
    set ats1cuw, AT
    expect_in par, 0xf << 1 | 1, 0x87f

// With TTBCR.N = 1, TTBR0 has the lower half. A new table counts at once.
    map_first 0x90000000, FRAME | SECTION_OPEN, OTHER_ROOT
    set ttbr1, OTHER_ROOT
    set ttbcr, 1
    flush_tlb
    reads 0x90000004, 0x1111
    set ttbr1, ROOT
    flush_tlb
    li r0, 0x90000004
    try
    ldr r1, [r0]
    catch_data_abort 0x005, 0x90000004, 0xe0f

// The high vectors.
    set ttbcr, 0
    map_first 0xfff00000, PAGES | TABLE
    map_page 0x40010000 | PAGE_OPEN, 0xf0
    poke 0x40010004, 0xe3a04066  // mov r4, #0x66
    poke 0x40010008, 0xea000000 | (note_exception - _start - 16) / 4
    flip sctlr, 1 << 13
    try
    udf #0
    catch 0x66
    flip sctlr, 1 << 13

// QEMU 7.2 lacks the rest: alignment faults from Device memory, the
// attributes in PAR, and faults from cache maintenance.
beyond_qemu:
    map_page 0
    gives 1 << 13 | WRITE | 0x007, SVC, "put dccmvac, r0", 0x2e0f
    map_page FRAME | PAGE_OPEN & ~0b1000
    li r0, AT + 1
    try
    ldr r1, [r0]
    catch_data_abort 0x001, AT + 1, 0xe0f
    set ats1cpr, AT
    expect_in par, FRAME | 0b011 << 4, 0xfffff07f
    set prrr, 2 << 2 | 2 << 6  // It remaps that page to write-through within write-back.
    set nmrr, 2 << 2 | 1 << 18
    flip sctlr, 1 << 28
    set ats1cpr, AT
    expect_in par, FRAME | 0b110 << 4 | 0b01 << 2, 0xfffff07f
    try
    ldr r1, [r0]
    catch_nothing
    b finish
