// Soft float's policies against an x86 host: NaNs, tininess after rounding, flushing and x87 precision.
#if defined(__x86_64__)
#include <fpu_control.h>
#include <xmmintrin.h>

#include <catch2/catch.hpp>
#include <cfenv>
#include <cstring>

#include "tests/ir/float_case.h"

namespace glassbox::ir::test {
namespace {

constexpr unsigned kDraws = 20000;

template <typename Host>
Host hostValue(const Bits& bits) {
    Host value;
    std::memcpy(&value, bits.words.data(), sizeof value);
    return value;
}

// Assembly fixes the order of operands, which decides between NaNs.
#define SSE(mnemonic) asm volatile(mnemonic " %1, %0" : "+x"(a) : "x"(b))
Bits runSse(const FloatCase& test) {
    auto a = hostValue<__m128>(test.operands[0]);
    const auto b = hostValue<__m128>(test.operands[test.valueCount() - 1]);
    switch (test.op) {
        case Op::FAdd: SSE("addsd"); break;
        case Op::FSub: SSE("subps"); break;
        case Op::FMul: SSE("mulps"); break;
        case Op::FDiv: SSE("divpd"); break;
        case Op::FSqrt: SSE("sqrtps"); break;
        case Op::FPExt: SSE("cvtps2pd"); break;
        default: SSE("cvtpd2ps");
    }
    return Bits::of(std::bit_cast<u128>(a));
}
#undef SSE

Bits runX87(const FloatCase& test) {
    const volatile auto a = hostValue<long double>(test.operands[0]);
    const volatile auto b = hostValue<long double>(test.operands[1]);
    const volatile long double result = test.op == Op::FAdd ? a + b : (test.op == Op::FMul ? a * b : a / b);
    return Bits::of(std::bit_cast<u128>(static_cast<long double>(result))).truncated(80);
}

FloatOutcome runOnHost(const FloatCase& test) {
    constexpr std::array kModes{FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    constexpr std::array kPrecisions{_FPU_EXTENDED, _FPU_DOUBLE, _FPU_SINGLE};
    constexpr unsigned kDenormalsAreZero = 0x40;
    const fpu_control_t control =
        (_FPU_DEFAULT & ~_FPU_EXTENDED) | kPrecisions[static_cast<int>(test.policy.precision)];
    _FPU_SETCW(control);
    std::fesetround(kModes[static_cast<int>(test.rounding)]);
    _mm_setcsr(_mm_getcsr() | (test.policy.flushInputs != 0 ? kDenormalsAreZero : 0) |
               (test.policy.flushResults != Flush::Never ? _MM_FLUSH_ZERO_ON : 0));
    std::feclearexcept(FE_ALL_EXCEPT);

    FloatOutcome outcome{test.from == F80 ? runX87(test) : runSse(test)};
    constexpr std::array kFlags{FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
    for (unsigned bit = 0; bit < kFlags.size(); ++bit) {
        outcome.flags |= std::fetestexcept(kFlags[bit]) != 0 ? 1U << bit : 0;
    }
    std::fesetenv(FE_DFL_ENV);
    return outcome;
}

void checkAgainstHost(FloatCase test) {
    EdgeValues values{2};
    test.policy.negativeDefaultNan = 1;
    for (unsigned draw = 0; draw < kDraws; ++draw) {
        test.rounding = static_cast<Rounding>(values.below(4));
        test.draw(values);
        if (test.from == F80) {
            test.policy.precision = static_cast<Precision>(values.below(3));
            // Now and then, a leading bit that contradicts the exponent.
            test.operands[0].words[0] ^= values.below(16) == 0 ? u64{1} << 63 : 0;
        } else {
            test.policy.flushInputs = values.below(2);
            test.policy.flushResults = values.below(2) == 0 ? Flush::Never : Flush::Inexactly;
        }
        FloatOutcome outcome = test.evaluated();
        outcome.flags &= ~kInputFlushed;
        if (const FloatOutcome expected = runOnHost(test); outcome != expected) {
            FAIL(test.text() << ", not " << expected.text());
        }
    }
    SUCCEED();
}

TEST_CASE("soft float can behave as SSE does") {
    const FloatPolicy policy{.nanChoice = NanChoice::First};
    checkAgainstHost({Op::FAdd, F64, F64, policy});
    checkAgainstHost({Op::FSub, F32x4, F32x4, policy});
    checkAgainstHost({Op::FMul, F32x4, F32x4, policy});
    checkAgainstHost({Op::FDiv, F64x2, F64x2, policy});
    checkAgainstHost({Op::FSqrt, F32x4, F32x4, policy});
    checkAgainstHost({Op::FPExt, floatType(32, 2), F64x2, policy});
    checkAgainstHost({Op::FPTrunc, F64x2, floatType(32, 2), policy});
}

TEST_CASE("soft float can behave as the x87 does") {
    for (const Op op : {Op::FAdd, Op::FMul, Op::FDiv}) {
        checkAgainstHost({op, F80, F80, FloatPolicy{.nanChoice = NanChoice::LargestPayload}});
    }
}

}  // namespace
}  // namespace glassbox::ir::test
#endif
