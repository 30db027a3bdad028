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

}  // namespace
}  // namespace glassbox::test
