// Floating point and Advanced SIMD across several instructions, which random ones seldom line up.

#include "tests/cpu/rig.h"

namespace glassbox::test {
namespace {

constexpr u64 kIoc = 0x01, kDzc = 0x02, kUfc = 0x08, kIxc = 0x10, kIdc = 0x80, kQc = 1 << 27;
constexpr u64 kFlushToZero = 1 << 24;

void runWithFp(Rig& rig) {
    rig.setBits("cpacr_el1", 3 << 20);
    rig.run();
}

// From two halves written as the standards print them, first byte first.
constexpr arm::VectorRegister bytes(u64 first, u64 second) {
    return {__builtin_bswap64(first), __builtin_bswap64(second)};
}

}  // namespace

TEST_ON_EVERY_ENGINE("FPSR shows each flag at once, and forgets it when cleared") {
    Rig rig{engine,
            "fmov d0, #1.0; fmov d1, #3.0; movi d2, #0; fdiv d3, d0, d1; mrs x0, fpsr; msr fpsr, xzr;"
            "fadd d3, d0, d1; mrs x1, fpsr; fdiv d3, d0, d2; fdiv d3, d2, d2; mrs x2, fpsr; msr fpsr, xzr;"
            "movi v4.16b, #0x7f; sqadd v4.16b, v4.16b, v4.16b; mrs x3, fpsr"};
    runWithFp(rig);
    CHECK(rig.x(0) == kIxc);
    CHECK(rig.x(1) == 0);
    CHECK(rig.x(2) == (kDzc | kIoc));
    CHECK(rig.x(3) == kQc);
}

// Arm ARM FPRoundBase() and FPUnpackBase().
TEST_ON_EVERY_ENGINE("flushing to zero is never inexact, even just after that flag was cleared") {
    Rig rig{engine,
            "fmov s0, w0; fmov s1, w1; fmov s2, #3.0; fdiv s3, s2, s0; msr fpsr, xzr;"
            "fmul s3, s0, s0; mrs x2, fpsr; fmov w3, s3; msr fpsr, xzr; fadd s3, s2, s1; mrs x4, fpsr"};
    rig.set("fpcr", kFlushToZero);
    rig.x(0) = 0x1c800001;  // Just over 2^-70.
    rig.x(1) = 1;           // A subnormal.
    runWithFp(rig);
    CHECK(rig.x(2) == kUfc);
    CHECK(rig.x(3) == 0);
    CHECK(rig.x(4) == kIdc);
}

TEST_ON_EVERY_ENGINE("half precision is flushed by FPCR.FZ16 alone, and its inputs silently") {
    Rig rig{
        engine,
        "fmov h0, w0; fadd h1, h0, h0; fmov w2, h1; msr fpcr, x1; fadd h1, h0, h0; fmov w3, h1; mrs x4, fpsr",
        "max"};
    rig.set("fpcr", kFlushToZero);
    rig.x(0) = 1;  // A subnormal.
    rig.x(1) = 1 << 19;
    runWithFp(rig);
    CHECK(rig.x(2) == 2);
    CHECK(rig.x(3) == 0);
    CHECK(rig.x(4) == 0);
}

TEST_ON_EVERY_ENGINE("a product that rounds up to the least normal number still underflows") {
    Rig rig{engine, "fmov s0, w0; fmov s1, w1; fmul s2, s0, s1; fmov w2, s2; mrs x3, fpsr"};
    rig.x(0) = 0x00800001;  // 2^-126 (1 + 2^-23)
    rig.x(1) = 0x3f7ffffe;  // 1 - 2^-23
    runWithFp(rig);
    CHECK(rig.x(2) == 0x00800000);
    CHECK(rig.x(3) == (kUfc | kIxc));
}

// FIPS 197 appendix B, round 1.
TEST_ON_EVERY_ENGINE("paired AES instructions make a round, and undo its mixing") {
    Rig rig{engine,
            "aese v0.16b, v1.16b; aesmc v0.16b, v0.16b; mov v2.16b, v0.16b;"
            "aese v2.16b, v3.16b; aesd v2.16b, v3.16b; aesimc v2.16b, v2.16b"};
    auto& v = rig.cpu.state().vectors;
    v[0] = bytes(0x3243f6a8885a308d, 0x313198a2e0370734);
    v[1] = bytes(0x2b7e151628aed2a6, 0xabf7158809cf4f3c);
    runWithFp(rig);
    CHECK(v[0] == bytes(0x046681e5e0cb199a, 0x48f8d37a2806264c));
    CHECK(v[2] == bytes(0xd4bf5d30e0b452ae, 0xb84111f11e2798e5));
}

}  // namespace glassbox::test
