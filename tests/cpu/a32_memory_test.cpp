// What the conformance cases and the random instructions do not reach of AArch32's integer instructions:
// their faults, their privilege, and the encodings that are refused.
#include "tests/cpu/a32_rig.h"

namespace glassbox::test {
namespace {

using Vector = A32Rig::Vector;
constexpr u64 kCode = Rig::kCode, kData = Rig::kData;
constexpr u64 kAlignmentFault = 0x001, kPagePermissionFault = 0x00f, kOnWrite = 0x800;  // DFSR

std::string eitherSet() { return GENERATE(".arm; ", ".thumb; "); }

TEST_ON_EVERY_ENGINE("a load that faults on its last word changes no register") {
    A32Rig rig{engine, eitherSet() + GENERATE("ldm r0!, {r1, r2}", "ldm r0, {r0, pc}",
                                              "ldrd r2, r3, [r0], #8", "ldr r1, [r0, #2]!")};
    rig.x(0) = kData + 0xffc;
    rig.poke(kData + 0xff8, ~u64{0});
    rig.unmapPage(kData + 0x1000);
    rig.runTo(Vector::DataAbort);
    CHECK(std::array{rig.x(0), rig.x(1), rig.x(2)} == std::array<u64, 3>{kData + 0xffc, 0, 0});
    CHECK(rig.get("dfar") == kData + 0x1000);
    CHECK(rig.get("lr") == kCode + 8);
}

TEST_ON_EVERY_ENGINE("multiples, pairs and exclusives must be aligned whatever SCTLR.A says") {
    const auto [instruction, offset, writes] = GENERATE(table<std::string, u64, bool>({
        {"ldm r0, {r1, r2}", 2, false},
        {"stm r0!, {r1, r2}", 1, true},
        {"ldrd r2, r3, [r0]", 2, false},
        {"strd r2, r3, [r0]", 2, true},
        {"ldrexh r1, [r0]", 1, false},
        {"ldrexd r2, r3, [r0]", 4, false},
        {"strex r1, r2, [r0]", 2, true},
    }));
    A32Rig rig{engine, eitherSet() + instruction};
    rig.x(0) = kData + offset;
    rig.runTo(Vector::DataAbort);
    CHECK(rig.get("dfsr") == (kAlignmentFault | (writes ? kOnWrite : 0)));
    CHECK(rig.get("dfar") == kData + offset);
}

TEST_ON_EVERY_ENGINE("single accesses must be aligned only with SCTLR.A") {
    A32Rig rig{engine, eitherSet() + GENERATE("ldr r1, [r0]", "ldrsh r1, [r0]", "ldrt r1, [r0]")};
    rig.x(0) = kData + 1;
    rig.poke(kData, 0x123400);
    rig.run();
    CHECK(rig.x(1) == 0x1234);
    rig.setBits("sctlr", 2);
    rig.cpu.setPc(kCode);
    rig.runTo(Vector::DataAbort);
    CHECK(rig.get("dfsr") == kAlignmentFault);
}

TEST_ON_EVERY_ENGINE("an unprivileged access has a user's rights") {
    const std::string instruction =
        GENERATE("ldrt", "ldrbt", "ldrht", "ldrsbt", "ldrsht", "strt", "strbt", "strht");
    A32Rig rig{engine, eitherSet() + "ldr r2, [r0];" + instruction + " r1, [r0]"};
    rig.x(0) = kData;
    rig.mapPage(kData, kData, false);
    rig.poke(kData, 5);
    rig.runTo(Vector::DataAbort);
    CHECK(rig.x(2) == 5);
    CHECK(rig.get("dfsr") == (kPagePermissionFault | (instruction.starts_with("st") ? kOnWrite : 0)));
}

TEST_ON_EVERY_ENGINE("a preload never faults") {
    A32Rig rig{engine, eitherSet() + "pld [r0]; pldw [r0, #-4]; pli [r0, r1]; pld [pc, #-8]"};
    rig.x(0) = 0x8000'0001;
    rig.run();
    CHECK(rig.cpu.steps() == 4);
}

TEST_ON_EVERY_ENGINE("an exclusive store succeeds once for each exclusive load") {
    A32Rig rig{
        engine,
        eitherSet() + "ldrexd r2, r3, [r0]; strexd r1, r4, r5, [r0]; strexb r6, r2, [r0]; ldrex r7, [r0]"};
    rig.x(0) = kData;
    rig.x(4) = 4;
    rig.x(5) = 5;
    rig.poke(kData, 0x3'00000002);
    rig.run();
    CHECK(std::array{rig.x(1), rig.x(2), rig.x(3), rig.x(6), rig.x(7)} == std::array<u64, 5>{0, 2, 3, 1, 4});
    CHECK(rig.peek(kData) == 0x5'00000004);
}

TEST_ON_EVERY_ENGINE("big-endian data has each register's bytes reversed") {
    A32Rig rig{engine, eitherSet() +
                           ".arch armv7-a; setend be; ldrd r2, r3, [r0]; ldrexd r4, r5, [r0]; ldrsh r6, [r0, "
                           "#6]; stm r0, {r3, r6}"};
    rig.x(0) = kData;
    rig.poke(kData, 0x0887060504030201);
    rig.step(5);
    CHECK(std::array{rig.x(2), rig.x(3), rig.x(4), rig.x(5), rig.x(6)} ==
          std::array<u64, 5>{0x01020304, 0x05068708, 0x01020304, 0x05068708, 0xffff8708});
    CHECK(rig.peek(kData) == 0x0887ffff08870605);
}

TEST_ON_EVERY_ENGINE("SWP needs SCTLR.SW") {
    A32Rig rig{engine, ".inst 0xe1001092"};  // swp r1, r2, [r0]
    rig.x(0) = kData;
    rig.x(2) = 2;
    rig.poke(kData, 1);
    rig.setBits("sctlr", 1 << 10);
    rig.run();
    CHECK(std::array{rig.x(1), rig.peek(kData)} == std::array<u64, 2>{1, 2});
    rig.clearBits("sctlr", 1 << 10);
    rig.cpu.setPc(kCode);
    rig.runTo(Vector::Undefined);
}

TEST_ON_EVERY_ENGINE("a table branch goes twice as far as its entry says") {
    A32Rig rig{engine, GENERATE(".thumb; tbb [pc, r0]; .byte 0, 0, 100, 0",
                                ".thumb; tbh [pc, r0, lsl #1]; .short 0, 0, 100")};
    rig.x(0) = 2;
    rig.step();
    CHECK(rig.cpu.pc() == kCode + 4 + 200);
}

TEST_ON_EVERY_ENGINE("Armv8's integer instructions are undefined on Armv7") {
    const std::string program =
        eitherSet() + GENERATE("lda r1, [r0]", "stlb r1, [r0]", "ldaexd r2, r3, [r0]", "stlexh r1, r2, [r0]",
                               "crc32w r1, r2, r3", "crc32cb r1, r2, r3");
    A32Rig old{engine, program};
    old.runTo(Vector::Undefined);
    CHECK(old.cpu.steps() == 1);
    A32Rig recent{engine, program, "max,aarch64=off"};
    recent.x(0) = kData;
    recent.run();
}

TEST_ON_EVERY_ENGINE("an UNPREDICTABLE encoding is an undefined instruction") {
    A32Rig rig{engine, GENERATE(".inst 0xe4900004",                          // ldr r0, [r0], #4
                                ".inst 0xe8900000",                          // ldm r0, {}
                                ".inst 0xe1c010d0",                          // ldrd r1, r2, [r0]
                                ".inst 0xe0800291",                          // umull r0, r0, r1, r2
                                ".inst 0xe00f0291",                          // mul pc, r1, r2
                                ".thumb; .inst.w 0xe890c001",                // ldm r0, {r0, lr, pc}
                                ".thumb; .inst.n 0xbfe8; .inst.n 0xb100",    // it al; cbz r0
                                ".thumb; .inst.n 0xbfe4; .inst.n 0x4770",    // itt al; bx lr
                                ".thumb; .inst.n 0xbfe8; .inst.n 0xbfe8")};  // it al; it al
    rig.runTo(Vector::Undefined);
    CHECK(rig.cpu.steps() <= 2);
}

}  // namespace
}  // namespace glassbox::test
