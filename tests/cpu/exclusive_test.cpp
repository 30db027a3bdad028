// Expected values are from the Arm ARM, "Synchronization and semaphores".

#include "tests/cpu/rig.h"

namespace glassbox::test {

TEST_ON_EVERY_ENGINE("a store-exclusive succeeds once after its load") {
    Rig rig{engine, "ldaxr w1, [x0]; add w1, w1, #1; stlxr w2, w1, [x0]; stxr w3, wzr, [x0]"};
    rig.x(0) = Rig::kData;
    rig.x(2) = 9;
    rig.poke(Rig::kData, 0x7'00000041);
    rig.run();
    CHECK(rig.x(2) == 0);
    CHECK(rig.x(3) == 1);
    CHECK(rig.peek(Rig::kData) == 0x7'00000042);
}

TEST_ON_EVERY_ENGINE("exclusive pairs move both registers") {
    Rig rig{engine, "ldxp x1, x2, [x0]; stxp w5, x2, x1, [x0]; ldxp w3, w4, [x0]; stxp w5, w4, w3, [x0]"};
    rig.x(0) = Rig::kData;
    rig.poke(Rig::kData, 0x2'00000001);
    rig.poke(Rig::kData + 8, 0x4'00000003);
    rig.run();
    CHECK(rig.peek(Rig::kData) == 0x3'00000004);
    CHECK(rig.peek(Rig::kData + 8) == 0x2'00000001);
}

TEST_ON_EVERY_ENGINE("CLREX, ERET and a load elsewhere each take the monitor away") {
    const std::string between = GENERATE("clrex", "adr x4, 1f; msr elr_el1, x4; eret; 1:", "ldxr x4, [x5]");
    Rig rig{engine, "ldxr x1, [x0];" + between + "; stxr w2, x0, [x0]"};
    rig.x(0) = Rig::kData;
    rig.x(5) = Rig::kData + 0x100;
    rig.run();
    CHECK(rig.x(2) == 1);
    CHECK(rig.peek(Rig::kData) == 0);
}

TEST_ON_EVERY_ENGINE("compare-and-swap stores only on a match of every bit") {
    Rig rig{engine, "casp x2, x3, x4, x5, [x0]; mov x6, x3; ldr x7, [x0]; casp x2, x3, x4, x5, [x0]", "max"};
    rig.x(0) = Rig::kData;
    rig.x(4) = 4;
    rig.x(5) = 5;
    rig.poke(Rig::kData + 8, u64{1} << 63);
    rig.run();
    CHECK(rig.x(6) == u64{1} << 63);
    CHECK(rig.x(7) == 0);
    CHECK(rig.peek(Rig::kData) == 4);
    CHECK(rig.peek(Rig::kData + 8) == 5);
}

TEST_ON_EVERY_ENGINE("LDSMAX and LDSMIN take the sign from the width of the access") {
    Rig rig{engine,
            "ldsmaxb w1, w2, [x0]; add x0, x0, #2; ldsminh w1, w3, [x0]; add x0, x0, #2; ldsmax w1, w4, [x0]",
            "max"};
    rig.x(0) = Rig::kData;
    rig.x(1) = 0x00008080;
    rig.poke(Rig::kData, 0xffffffff'0002'0001);
    rig.run();
    CHECK(rig.peek(Rig::kData) == 0x00008080'8080'0001);
    CHECK(rig.x(4) == 0xffffffff);
}

TEST_ON_EVERY_ENGINE("LDUMAX and LDUMIN ignore the operand's upper bits") {
    Rig rig{engine, "ldumaxb w1, w2, [x0]; add x0, x0, #2; lduminh w1, w3, [x0]", "max"};
    rig.x(0) = Rig::kData;
    rig.x(1) = 0x70000105;
    rig.poke(Rig::kData, 0x8000'0080);
    rig.run();
    CHECK(rig.peek(Rig::kData) == 0x0105'0080);
}

TEST_ON_EVERY_ENGINE("exclusive, ordered and atomic accesses must be aligned in Normal memory too") {
    const auto [program, offset, esr] = GENERATE(table<std::string, u64, u64>({
        {"ldxr w1, [x0]", 2, 0x92000021},
        {"stxr w2, x1, [x0]", 4, 0x92000061},
        {"ldxp x1, x2, [x0]", 8, 0x92000021},
        {"ldarh w1, [x0]", 1, 0x92000021},
        {"stlr x1, [x0]", 4, 0x92000061},
        {"ldadd w1, w2, [x0]", 2, 0x92000021},
        {"casp w2, w3, w4, w5, [x0]", 4, 0x92000021},
    }));
    Rig rig{engine, program, "max"};
    rig.cpu.resetToFlatUserMode(Rig::kCode, 0x1000);
    rig.x(0) = Rig::kData + offset;
    rig.step();
    CHECK(rig.get("esr_el1") == esr);
    CHECK(rig.get("far_el1") == Rig::kData + offset);
}

}  // namespace glassbox::test
