// What a 32-bit EL1 does where QEMU is no oracle. The programs of roms-test/aarch32 check the rest.

#include "tests/cpu/rig.h"

namespace glassbox::test {
namespace {

constexpr u64 kUndefinedVector = Rig::kVectors + 0x04, kPrefetchVector = Rig::kVectors + 0x0c;

TEST_ON_EVERY_ENGINE("a mode that does not exist is not entered, and on Armv8 is an illegal state") {
    // msr cpsr_c, #0xda, or movs pc, lr; then nop
    const std::string first = GENERATE("0xe321f0da", "0xe1b0f00e");
    const bool isArmv8 = GENERATE(false, true);
    Rig rig{engine, ".word " + first + ", 0xe320f000", isArmv8 ? "max,aarch64=off" : "cortex-a7"};
    rig.set("spsr_svc", 0x1da);
    rig.set("lr", Rig::kCode + 4);
    rig.step();
    CHECK(rig.get("cpsr") == (isArmv8 ? 0x1001d3 : 0x1d3));
    rig.step();
    CHECK(rig.cpu.pc() == (isArmv8 ? kUndefinedVector : Rig::kCode + 8));
}

TEST_ON_EVERY_ENGINE("a mismatch breakpoint lets only its own instruction run") {
    Rig rig{engine, ".word 0xe320f000, 0xe320f000", "cortex-a15"};
    rig.set("dbgoslar", 0);
    rig.set("dbgdscr", 1 << 15);
    rig.set("dbgbvr0", Rig::kCode);
    rig.set("dbgbcr0", 0b0100 << 20 | 0x1e1);  // In User, System and Supervisor mode.
    rig.step(2);
    CHECK(rig.cpu.pc() == kPrefetchVector);
    CHECK(rig.get("lr_abt") == Rig::kCode + 8);
}

TEST_ON_EVERY_ENGINE("SCTLR.EE makes descriptors big-endian, and a supersection has 40 address bits") {
    Rig rig{engine, ".word 0xee070f18", "cortex-a15"};  // ATS1CPR, r0
    rig.poke(0x4000, 0x0e0c0000);                       // A section at 0.
    rig.poke(0x4040, 0x4e0c1456);                       // A supersection at 0x21_5600_0000.
    rig.set("ttbr0", 0x4000);
    rig.set("dacr", 1);
    rig.set("r0", 0x01000000);
    rig.setBits("sctlr", 1 << 25 | 1);
    rig.step();
    CHECK((rig.get("par") & 0xffff0803) == 0x56210002);
}

// Arm ARM, PAR: the field SS.
TEST_ON_EVERY_ENGINE("PAR tells a supersection from a section, below 4 GiB too") {
    const auto [descriptor, par] =
        GENERATE(table<u64, u64>({{0x56040c0e, 0x56000002}, {0x56000c0e, 0x56012000}}));
    Rig rig{engine, ".word 0xee070f18", "cortex-a15"};  // ATS1CPR, r0
    rig.poke(0x4000, 0xc0e);                            // A section at 0.
    rig.poke(0x4040, descriptor);
    rig.set("ttbr0", 0x4000);
    rig.set("dacr", 1);
    rig.set("r0", 0x01012345);
    rig.setBits("sctlr", 1);
    rig.step();
    CHECK((rig.get("par") & 0xfffff803) == par);
}

// Arm ARM G4.4.7, "AArch32 cache and branch predictor maintenance instructions".
TEST_ON_EVERY_ENGINE("cache maintenance takes a translation fault, but no domain or permission fault") {
    // DCIMVAC, DCCIMVAC and ICIMVAU, r0
    const std::string word = GENERATE("0xee070f36", "0xee070f3e", "0xee070f35");
    // Sections that are read-only, that nobody may use, and in a domain with no access. Then none.
    const auto [descriptor, dfsr] =
        GENERATE(table<u64, u64>({{0x8c0e, 0}, {0x00e, 0}, {0xc2e, 0}, {0, 0x2805}}));
    const std::string model = GENERATE("cortex-a15", "max,aarch64=off");
    Rig rig{engine, ".word " + word, model};
    rig.poke(0x4000, 0xc0e);
    rig.poke(0x4040, descriptor);
    rig.set("ttbr0", 0x4000);
    rig.set("dacr", 1);
    rig.set("r0", 0x01000000);
    rig.setBits("sctlr", 1);
    rig.step();
    CHECK(rig.get("dfsr") == dfsr);
    CHECK(rig.cpu.pc() == (dfsr == 0 ? Rig::kCode + 4 : Rig::kVectors + 0x10));
}

TEST_ON_EVERY_ENGINE("only Armv7 has DBGPRSR among its system registers") {
    const bool isArmv8 = GENERATE(false, true);
    Rig rig{engine, ".word 0xee110e95",
            isArmv8 ? "max,aarch64=off" : "cortex-a15"};  // mrc p14, 0, r0, c1, c5, 4
    rig.step();
    CHECK(rig.cpu.pc() == (isArmv8 ? kUndefinedVector : Rig::kCode + 4));
}

}  // namespace
}  // namespace glassbox::test
