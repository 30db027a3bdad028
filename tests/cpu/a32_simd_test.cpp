// What the conformance cases and the random instructions do not reach of VFP and Advanced SIMD in AArch32.
#include "tests/cpu/a32_rig.h"

namespace glassbox::test {
namespace {

using Vector = A32Rig::Vector;
constexpr u64 kData = Rig::kData;
constexpr u64 kCp10ForPl1 = 0x50'0000, kCp10ForAll = 0xf0'0000, kAsedis = 1U << 31, kEnable = 1 << 30;
constexpr u64 kUserMode = 0x10, kModeBits = 0x1f;

// In both instruction sets, with everything enabled.
class FloatRig : public A32Rig {
public:
    FloatRig(emu::Engine engine, const std::string& program, std::string_view model = "cortex-a15")
        : A32Rig(engine, eitherSet() + ".fpu crypto-neon-fp-armv8; " + program, model) {
        set("cpacr", kCp10ForAll);
        set("fpexc", kEnable);
    }

    void enterUserMode() { set("cpsr", (get("cpsr") & ~kModeBits) | kUserMode); }
    bool isUndefined() {
        step();
        return cpu.pc() == kVectors + static_cast<u64>(Vector::Undefined);
    }

private:
    static std::string eitherSet() { return GENERATE(".arm; ", ".thumb; "); }
};

TEST_ON_EVERY_ENGINE("each kind of VFP and SIMD instruction needs its own enables") {
    const auto [instruction, needsFpexc, isSimd, isPrivileged] =
        GENERATE(table<std::string, bool, bool, bool>({
            {"vadd.f64 d0, d1, d2", true, false, false},
            {"vldr s0, [sp]", true, false, false},
            {"vmov.32 r0, d0[1]", true, false, false},
            {"vmrs r0, fpscr", true, false, false},
            {"vmov.u8 r0, d0[1]", true, true, false},
            {"vdup.32 q0, r0", true, true, false},
            {"veor q0, q1, q2", true, true, false},
            {"vld1.8 {d0}, [sp]", true, true, false},
            {"vmsr fpexc, r0", false, false, true},
            {"vmrs r0, fpsid", false, false, true},
            {"vmrs r0, mvfr1", false, false, true},
        }));
    const auto [cpacr, fpexc, isUser] = GENERATE(table<u64, u64, bool>({
        {0, kEnable, false},
        {kCp10ForPl1, kEnable, false},
        {kCp10ForPl1, kEnable, true},
        {kCp10ForAll, kEnable, true},
        {kCp10ForAll, 0, false},
        {kCp10ForAll | kAsedis, kEnable, false},
    }));
    CAPTURE(instruction, cpacr, fpexc, isUser);
    FloatRig rig{engine, instruction};
    rig.set("cpacr", cpacr);
    rig.set("fpexc", fpexc);
    if (isUser) {
        rig.enterUserMode();
    }
    CHECK(rig.isUndefined() == (cpacr == 0 || (isUser && (isPrivileged || cpacr == kCp10ForPl1)) ||
                                (needsFpexc && fpexc == 0) || (isSimd && (cpacr & kAsedis) != 0)));
}

TEST_ON_EVERY_ENGINE("a write to FPEXC or FPSCR governs the very next instruction") {
    FloatRig rig{engine,
                 "vmsr fpexc, r0; vmsr fpscr, r1; vdiv.f32 s0, s1, s2; vmsr fpexc, r2; vneg.f32 s0, s0"};
    rig.set("fpexc", 0);
    rig.x(0) = kEnable;
    rig.x(1) = 0x00c0'0000;  // Toward zero.
    rig.set("s1", 0x3f80'0000);
    rig.set("s2", 0x4040'0000);
    rig.runTo(Vector::Undefined);
    CHECK(rig.get("s0") == 0x3eaa'aaaa);
}

TEST_ON_EVERY_ENGINE("FPSCR has no trap enables, vector length or stride") {
    FloatRig rig{engine, "mvn r0, #0; vmsr fpscr, r0; vmrs r1, fpscr; vmrs APSR_nzcv, fpscr"};
    rig.run();
    CHECK(rig.x(1) == 0xffc0'009f);
    CHECK(rig.get("apsr") == 0xf000'0000);
}

TEST_ON_EVERY_ENGINE("the media feature registers are those of the Cortex-A15's manual") {
    FloatRig rig{engine, "vmrs r0, mvfr0; vmrs r1, mvfr1; vmrs r2, mvfr2"};
    rig.runTo(Vector::Undefined);
    CHECK(std::array{rig.x(0), rig.x(1)} == std::array<u64, 2>{0x1011'0222, 0x1111'1111});
}

TEST_ON_EVERY_ENGINE("a structure access may demand 32-byte alignment") {
    const u64 offset = GENERATE(16, 32);
    FloatRig rig{engine, "vld4.8 {d0-d3}, [r0:256]!"};
    rig.x(0) = kData + offset;
    if (offset == 32) {
        rig.run();
    } else {
        rig.runTo(Vector::DataAbort);
    }
    CHECK(rig.x(0) == kData + (offset == 32 ? 64 : 16));
}

TEST_ON_EVERY_ENGINE("with SCTLR.A a structure's elements must be aligned") {
    FloatRig rig{engine, "vld1.16 {d0}, [r0]; vld1.32 {d1}, [r0]"};
    rig.x(0) = kData + 2;
    rig.poke(kData, 0x1234'0000);
    rig.setBits("sctlr", 2);
    rig.runTo(Vector::DataAbort);
    CHECK(std::array{rig.get("d0"), rig.get("d1")} == std::array<u64, 2>{0x1234, 0});
}

TEST_ON_EVERY_ENGINE("a vector load that faults on its last bytes changes no register") {
    FloatRig rig{engine, GENERATE("vldm r0!, {d0-d3}", "vld1.8 {d0-d3}, [r0]!", "vld3.8 {d0-d2}, [r0]!")};
    rig.x(0) = kData + 0xff0;
    rig.poke(kData + 0xff0, ~u64{0});
    rig.unmapPage(kData + 0x1000);
    rig.runTo(Vector::DataAbort);
    CHECK(std::array{rig.x(0), rig.get("d0")} == std::array<u64, 2>{kData + 0xff0, 0});
}

TEST_ON_EVERY_ENGINE("UNPREDICTABLE VFP and SIMD encodings are undefined") {
    // Those that both sets have, with the first halfword of Thumb's on top.
    const u32 word = GENERATE(0xec500b10,   // vmov r0, r0, d0
                              0xec410a3f,   // vmov s31, s32, r0, r1
                              0xec900b00,   // vldm r0, {}
                              0xecd0fb04,   // vldm r0, {d31-d32}
                              0xee10fa10,   // vmov pc, s0
                              0xeeba0a6f);  // vcvt.f32.s16 s0, s0, #-15
    FloatRig rig{engine, ".inst " + std::to_string(word)};
    CHECK(rig.isUndefined());
}

}  // namespace
}  // namespace glassbox::test
