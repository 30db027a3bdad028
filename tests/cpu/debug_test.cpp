// Expected values are from the Arm ARM, "AArch64 Self-hosted Debug".

#include "tests/cpu/paged_rig.h"

namespace glassbox::test {

namespace {

constexpr u64 kCode = Rig::kCode;
constexpr u64 kData = Rig::kData;
constexpr u64 kStep = 1, kAtEl1 = 1 << 13, kMonitor = 1 << 15;  // MDSCR
constexpr u64 kSpsrSs = 1 << 21;

void enableDebug(Rig& rig, u64 mdscr) {
    rig.set("oslar_el1", 0);
    rig.set("mdscr_el1", mdscr);
}

}  // namespace

TEST_ON_EVERY_ENGINE("software step stops after one instruction, wherever that goes") {
    const auto [program, esr, elr, spsr] = GENERATE(table<std::string, u64, u64, u64>({
        {"nop", 0xcb000022, kCode + 8, 0},
        {"cbz x1, .+40", 0xcb000022, kCode + 44, 0},
        {"cbnz x1, .+40", 0xcb000022, kCode + 8, 0},
        {"bl .+80", 0xcb000022, kCode + 84, 0},
        {"ldxr x1, [x0]", 0xcb000062, kCode + 8, 0},
        {"br x2", 0xcb000022, kCode + 2, 0},
        {"svc #0", 0x56000000, kCode + 8, 0},
        {"udf #0", Rig::kUndefined, kCode + 4, kSpsrSs},
    }));
    Rig rig{engine, "eret;" + program + "; nop"};
    enableDebug(rig, kStep);
    rig.set("spsr_el1", kSpsrSs);
    rig.set("elr_el1", kCode + 4);
    rig.x(0) = kData;
    rig.x(2) = kCode + 2;
    CHECK(rig.runToException() == Exception{esr, elr});
    CHECK(rig.get("spsr_el1") == spsr);
}

TEST_ON_EVERY_ENGINE("at EL1, a pending step waits for PSTATE.D") {
    Rig rig{engine, "nop; msr daifclr, #8; nop; nop"};
    enableDebug(rig, kStep);
    rig.run();
    rig.set("daif", 0x3c0);
    enableDebug(rig, kStep | kAtEl1);
    CHECK(rig.runToException() == Exception{0xce000022, kCode + 8});
}

TEST_ON_EVERY_ENGINE("a breakpoint stops before its instruction, at its level, once the OS lock is open") {
    Rig rig{engine, "mov x0, #1; mov x0, #2; nop"};
    rig.enterEl0();
    rig.set("dbgbvr1_el1", kCode + 4);
    rig.set("dbgbcr1_el1", 0x1e5);
    rig.set("mdscr_el1", kMonitor | kAtEl1);
    rig.run();
    rig.set("oslar_el1", 0);
    CHECK(rig.runToException() == Exception{0xc2000022, kCode + 4});
    CHECK(rig.x(0) == 1);
    rig.set("daif", 0);
    rig.run();
}

TEST_ON_EVERY_ENGINE("a linked breakpoint needs its context") {
    Rig rig{engine, "msr daifclr, #8; nop"};
    enableDebug(rig, kMonitor | kAtEl1);
    rig.set("dbgbvr0_el1", kCode + 4);
    rig.set("dbgbcr0_el1", 0x1501e3);
    rig.set("dbgbvr5_el1", 42);
    rig.set("dbgbcr5_el1", 0x3001e3);
    rig.run();
    rig.set("contextidr_el1", 42);
    CHECK(rig.runToException() == Exception{0xc6000022, kCode + 4});
}

TEST_ON_EVERY_ENGINE("a watchpoint stops an access of its kind to its bytes") {
    constexpr u64 kLoads = 0x08, kStores = 0x10, kBytes2And3 = 0x0c << 5, k256Bytes = 8 << 24 | 0xff << 5;
    const auto [program, control, esr, offset] = GENERATE(table<std::string, u64, u64, u64>({
        {"ldr x1, [x0]", kLoads | kBytes2And3, 0xd2000022, 2},
        {"ldrh w1, [x0]", kLoads | kBytes2And3, 0, 0},
        {"ldr x1, [x0]", kStores | kBytes2And3, 0, 0},
        {"strb w0, [x0, #3]", kStores | kBytes2And3, 0xd2000062, 3},
        {"stxr w1, x0, [x0]", kStores | kBytes2And3, 0, 0},
        {"str x0, [x0, #248]", kStores | k256Bytes, 0xd2000062, 248},
        {"str x0, [x0, #256]", kStores | k256Bytes, 0, 0},
    }));
    PagedRig rig{engine, program};
    enableDebug(rig, kMonitor);
    rig.map(kData, kData, page::kUser);
    rig.set("dbgwvr3_el1", kData);
    rig.set("dbgwcr3_el1", control | 0b101);
    rig.x(0) = kData;
    rig.enterEl0();
    if (esr == 0) {
        return rig.run();
    }
    CHECK(rig.runToException() == Exception{esr, kCode, kData + offset});
    CHECK(rig.peek(kData + (offset & ~7)) == 0);
    rig.flip(kData, 3, 1);
    rig.enterEl0();
    CHECK(rig.runToException().esr >> 26 == 0x24);
}

TEST_ON_EVERY_ENGINE("a loop meets a watchpoint wherever that has been moved to") {
    constexpr u64 kStoresFromEl0 = 0b10'10'1;
    PagedRig rig{engine, "1: stp x1, x1, [x0], #16; b 1b"};
    enableDebug(rig, kMonitor);
    rig.map(kData, kData, page::kUser);
    for (const u64 offset : {0x800, 0xc08, 0x40f, 0xffc}) {
        rig.set("dbgwvr1_el1", kData + (offset & ~7));
        rig.set("dbgwcr1_el1", kStoresFromEl0 | 1 << (5 + offset % 8));
        rig.x(0) = kData;
        rig.enterEl0();
        CHECK(rig.runToException() == Exception{0xd2000062, kCode, kData + offset});
        CHECK(rig.x(0) == kData + (offset & ~15));
    }
}

// "Prioritization of Synchronous exceptions taken to AArch64 state".
TEST_ON_EVERY_ENGINE("an alignment fault or an MMU fault comes before a watchpoint") {
    constexpr u64 kCheckAlignment = 1 << 1, kZeroing = 1 << 14;  // SCTLR
    constexpr u64 kAnyAccessFromEl0 = 0xff << 5 | 0b11'10'1;
    const auto [program, address, sctlr, memory, esr] = GENERATE_COPY(table<std::string, u64, u64, u64, u64>({
        {"ldar x1, [x0]", kData + 1, 0, 0, 0x92000021},
        {"ldxr x1, [x0]", kData + 1, 0, 0, 0x92000021},
        {"stlr x1, [x0]", kData + 1, 0, 0, 0x92000061},
        {"ldr x1, [x0]", kData + 1, kCheckAlignment, 0, 0x92000021},
        {"str x1, [x0]", kData + 1, 0, page::kDevice, 0x92000061},
        {"dc zva, x0", kData, kZeroing, page::kDevice, 0x92000061},
        {".arch armv8.1-a; swp x1, x2, [x0]", kData, 0, page::kReadOnly, 0x9200004f},
        {"ldr x1, [x0]", kData - 4, 0, 0, 0x92000007},
        {"ldr x1, [x0]", kData + 1, 0, 0, 0xd2000022},
        {"ldr x1, [x0]", kData, kCheckAlignment, page::kDevice, 0xd2000022},
    }));
    PagedRig rig{engine, program, {12, 48}, "max"};
    enableDebug(rig, kMonitor);
    rig.map(kData, kData, page::kUser | memory);
    rig.setBits("sctlr_el1", sctlr);
    rig.set("dbgwvr0_el1", kData);
    rig.set("dbgwcr0_el1", kAnyAccessFromEl0);
    rig.x(0) = address;
    rig.enterEl0();
    CHECK(rig.runToException() == Exception{esr, kCode, address});
}

}  // namespace glassbox::test
