// AArch32 at EL0 under a 64-bit EL1. Syndromes are from the Arm ARM's description of ESR_EL1.

#include "tests/cpu/rig.h"

namespace glassbox::test {
namespace {

constexpr u64 kUser = Rig::kCode + 0x100;
constexpr u64 kArm = 0x10, kThumb = 0x30;

// Returns into the 32-bit code, which is given as data.
Exception runUser(Rig& rig, u64 spsr, std::string_view code) {
    rig.assemble(kUser, code);
    rig.set("spsr_el1", spsr);
    rig.set("elr_el1", kUser);
    const Exception exception = rig.runToException();
    CHECK(rig.cpu.pc() == Rig::kVectors + 0x600);
    return exception;
}

TEST_ON_EVERY_ENGINE("exceptions from AArch32 have their own vector and syndromes") {
    const auto [spsr, code, esr, elr] = GENERATE(table<u64, const char*, u64, u64>({
        {kArm, ".word 0xef001234", 0x46001234, kUser + 4},  // svc #0x1234
        {kThumb, ".short 0xdf12", 0x44000012, kUser + 2},   // svc #0x12
        {kArm, ".word 0xef123456", 0x46003456, kUser + 4},  // Semihosting, with no host.
        {kArm, ".word 0xe1200172", 0xe2000012, kUser},      // bkpt #0x12
        {kThumb, ".short 0xbe12", 0xe0000012, kUser},       // bkpt #0x12
        {kThumb, ".short 0xde00", 0x02000000, kUser},       // udf #0
        {kArm, ".word 0xe320f003", 0x07e00000, kUser},      // wfi
        {kThumb, ".short 0xbf30", 0x05e00000, kUser},       // wfi
        {kArm, ".word 0xec532f1e", 0x13e10c5d, kUser},      // mrrc p15, 1, r2, r3, c14
        {kArm, ".word 0xee1e2f10", 0x0fe03841, kUser},      // mrc p15, 0, r2, c14, c0, 0
        {kArm, ".word 0xee110f10", 0x02000000, kUser},      // mrc p15, 0, r0, c1, c0, 0
        {kArm, ".word 0xee070fba", 0x02000000, kUser},      // CP15DMB, without SCTLR_EL1.CP15BEN.
        {kArm, ".word 0xee300a00", 0x1fe00000, kUser},      // vadd.f32 s0, s0, s0
    }));
    INFO(code);
    Rig rig{engine, "eret; nop"};
    rig.clearBits("sctlr_el1", 1 << 16);
    CHECK(runUser(rig, spsr, code) == Exception{esr, elr});
    CHECK(rig.get("spsr_el1") == spsr);
}

TEST_ON_EVERY_ENGINE("ERET and exceptions carry all of the CPSR, and R0 to R14 are X0 to X14") {
    Rig rig{engine, "eret; nop"};
    rig.x(13) = 0xffffffff'00000001;
    rig.x(15) = 0xffffffff'00000002;
    rig.set("tpidrro_el0", 0xffffffff'00000003);
    // Z, Q, GE and all of ITTT EQ: mov lr, sp; mrc p15, 0, r0, c13, c0, 3; udf #0
    runUser(rig, 0x4c050000 | kThumb, ".short 0x46ee, 0xee1d, 0x0f70, 0xde00");
    CHECK(rig.get("spsr_el1") == (0x48050800 | kThumb));
    CHECK(rig.x(14) == 1);
    CHECK(rig.x(15) == 0xffffffff'00000002);
    CHECK(rig.x(0) == 3);
}

TEST_ON_EVERY_ENGINE("a 32-bit address wraps, and FAR_EL1 has no more bits") {
    Rig rig{engine, "eret; nop"};
    rig.x(0) = 0;
    // ldr r0, [r0, #-4]
    CHECK(runUser(rig, kArm, ".word 0xe5100004") == Exception{0x92000010, kUser, 0xfffffffc});
}

TEST_ON_EVERY_ENGINE("a software step from AArch32 moves through an IT block") {
    Rig rig{engine, "eret; nop"};
    rig.set("oslar_el1", 0);
    rig.set("mdscr_el1", 1);
    // it ne; nop
    CHECK(runUser(rig, 1 << 21 | kThumb, ".short 0xbf18, 0xbf00") == Exception{0xcb000022, kUser + 2});
    CHECK(rig.get("spsr_el1") == (0x1800 | kThumb));
}

TEST_ON_EVERY_ENGINE("a breakpoint register can select the second half of a word") {
    Rig rig{engine, "eret; nop"};
    rig.set("oslar_el1", 0);
    rig.set("mdscr_el1", 1 << 15);
    rig.set("dbgbvr0_el1", kUser);
    rig.set("dbgbcr0_el1", 0b1100 << 5 | 0b101);
    CHECK(runUser(rig, kThumb, ".short 0xbf00, 0xbf00") == Exception{0xc2000022, kUser + 2});
}

}  // namespace
}  // namespace glassbox::test
