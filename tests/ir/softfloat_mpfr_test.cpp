// Soft float against MPFR: every format and rounding mode, on operands other than NaNs.
#include <mpfr.h>

#include <catch2/catch.hpp>

#include "ir/softfloat/format.h"
#include "tests/ir/float_case.h"

namespace glassbox::ir::test {
namespace {

constexpr std::array kFormats{F16, F32, F64, F80, F128};
constexpr unsigned kDraws = 3000;

class Real {
public:
    Real() { mpfr_init2(value_, 300); }
    Real(const Real&) = delete;
    Real& operator=(const Real&) = delete;
    ~Real() { mpfr_clear(value_); }
    operator mpfr_ptr() { return value_; }
    mpfr_ptr operator->() { return value_; }

private:
    mpfr_t value_;
};

void setInteger(Real& real, u128 magnitude, bool negative) {
    mpfr_set_ui_2exp(real, static_cast<u64>(magnitude >> 64), 64, MPFR_RNDN);
    mpfr_add_ui(real, real, static_cast<u64>(magnitude), MPFR_RNDN);
    mpfr_setsign(real, real, negative, MPFR_RNDN);
}

void setFloat(Real& real, Type type, u128 bits) {
    const FloatFormat format = FloatFormat::of(type);
    const int field = static_cast<int>(bits >> format.exponentShift()) & format.topExponentField();
    const u128 fraction = bits % format.leadingOne();
    const bool negative = bits >= format.signBit();
    if (field == format.topExponentField()) {
        return fraction == 0 ? mpfr_set_inf(real, negative ? -1 : 1) : mpfr_set_nan(real);
    }
    setInteger(real, field == 0 ? fraction : fraction + format.leadingOne(), negative);
    mpfr_mul_2si(real, real, std::max(field, 1) - format.bias() - format.fractionBits(), MPFR_RNDN);
}

void setValue(Real& real, Type type, const Bits& bits, bool isSigned) {
    if (type.isFloat()) {
        return setFloat(real, type, bits.low128());
    }
    const bool negative = isSigned && bits.low128() >> (type.bits() - 1) != 0;
    setInteger(real, negative ? Bits::of(0 - bits.low128()).truncated(type.bits()).low128() : bits.low128(),
               negative);
}

// Rounds to a multiple of 2^exponent, and says whether that changed the value.
bool roundToMultiple(Real& real, long exponent, Rounding rounding) {
    mpfr_mul_2si(real, real, -exponent, MPFR_RNDN);
    const bool inexact = mpfr_integer_p(real) == 0;
    constexpr std::array kModes{MPFR_RNDN, MPFR_RNDD, MPFR_RNDU, MPFR_RNDZ};
    if (rounding == Rounding::NearestAway) {
        mpfr_round(real, real);
    } else if (rounding != Rounding::ToOdd) {
        mpfr_rint(real, real, kModes[static_cast<int>(rounding)]);
    } else if (inexact) {
        const int sign = mpfr_sgn(real);
        mpfr_div_2ui(real, real, 1, MPFR_RNDN);
        mpfr_trunc(real, real);
        mpfr_mul_2ui(real, real, 1, MPFR_RNDN);
        mpfr_add_si(real, real, sign, MPFR_RNDN);
    }
    mpfr_mul_2si(real, real, exponent, MPFR_RNDN);
    return inexact;
}

// IEEE 754 sections 7.4 to 7.6, with tininess detected before rounding. Returns the flags.
u32 roundToFormat(Real& real, Type type, Rounding rounding) {
    const FloatFormat format = FloatFormat::of(type);
    const long leading = mpfr_get_exp(real) - 1;
    const bool tiny = leading < format.minExponent();
    const bool inexact =
        roundToMultiple(real, (tiny ? format.minExponent() : leading) - format.fractionBits(), rounding);
    if (mpfr_zero_p(real) || mpfr_get_exp(real) - 1 <= format.bias()) {
        return inexact ? kInexact | (tiny ? kUnderflow : 0) : 0;
    }
    const bool negative = mpfr_signbit(real);
    const bool stops = rounding == Rounding::TowardZero || rounding == Rounding::ToOdd ||
                       rounding == (negative ? Rounding::Up : Rounding::Down);
    const u128 largest = format.encode(negative, format.topExponentField() - 1, 2 * format.leadingOne() - 1);
    setFloat(real, type,
             stops ? largest : format.encode(negative, format.topExponentField(), format.leadingOne()));
    return kOverflow | kInexact;
}

u32 roundToInteger(Real& real, Type type, bool isSigned, Rounding rounding) {
    const bool inexact = roundToMultiple(real, 0, rounding);
    const u128 highest = ~u128{0} >> 1 >> (128 - type.bits());
    Real limit;
    if (mpfr_signbit(real)) {
        setInteger(limit, isSigned ? highest + 1 : 0, true);
    } else {
        setInteger(limit, isSigned ? highest : highest * 2 + 1, false);
    }
    if (mpfr_cmpabs(real, limit) > 0) {
        mpfr_set(real, limit, MPFR_RNDN);
        return kInvalid;
    }
    return inexact ? kInexact : 0;
}

// The result to 300 bits. Returns nonzero if that is inexact.
int compute(Real& result, Op op, std::array<Real, 3>& in, mpfr_rnd_t mode) {
    switch (op) {
        case Op::FAdd: return mpfr_add(result, in[0], in[1], mode);
        case Op::FSub: return mpfr_sub(result, in[0], in[1], mode);
        case Op::FMul: return mpfr_mul(result, in[0], in[1], mode);
        case Op::FDiv: return mpfr_div(result, in[0], in[1], mode);
        case Op::FSqrt: return mpfr_sqrt(result, in[0], mode);
        case Op::FMulAdd: return mpfr_fma(result, in[0], in[1], in[2], mode);
        case Op::FMin: return mpfr_min(result, in[0], in[1], mode);
        case Op::FMax: return mpfr_max(result, in[0], in[1], mode);
        default: return mpfr_set(result, in[0], mode);
    }
}

u32 expect(Real& result, const FloatCase& test, std::array<Real, 3>& in) {
    mpfr_clear_flags();
    // Rounding down gives exact zeros their sign. An inexact result is then made odd, to round again.
    const bool down = test.rounding == Rounding::Down;
    if (compute(result, test.op, in, down ? MPFR_RNDD : MPFR_RNDU) != 0 && mpfr_min_prec(result) < 300) {
        if (down) {
            mpfr_nextabove(result);
        } else {
            mpfr_nextbelow(result);
        }
    }
    if (test.to.isInt()) {
        return roundToInteger(result, test.to, test.op == Op::FPToSI, test.rounding);
    }
    if (!mpfr_regular_p(result)) {
        return (mpfr_nan_p(result) ? kInvalid : 0) | (mpfr_divby0_p() ? kDivideByZero : 0);
    }
    if (test.op == Op::FRoundExact) {
        return roundToMultiple(result, 0, test.rounding) ? kInexact : 0;
    }
    return roundToFormat(result, test.to, test.rounding);
}

// What MPFR makes of a case, unless an operand is a NaN.
class Expectation {
public:
    explicit Expectation(const FloatCase& test) : test_(test) {
        std::array<Real, 3> in;
        for (unsigned index = 0; index < in.size(); ++index) {
            setValue(in[index], test.from, test.operands[index], test.op == Op::SIToFP);
        }
        if (std::ranges::none_of(in, [](Real& real) { return mpfr_nan_p(real); })) {
            flags = expect(value, test, in);
        }
    }

    bool isMetBy(const Bits& bits) {
        Real found;
        setValue(found, test_.to, bits, test_.op == Op::FPToSI);
        const bool sameSign = test_.to.isInt() || mpfr_signbit(found) == mpfr_signbit(value);
        return mpfr_nan_p(value) ? mpfr_nan_p(found) : mpfr_equal_p(found, value) && sameSign;
    }

    Real value;
    std::optional<u32> flags;

private:
    const FloatCase& test_;
};

void checkAgainstMpfr(Op op, Type from, Type to) {
    EdgeValues values{1};
    FloatCase test{op, from, to, {.tinyBeforeRounding = 1}};
    unsigned compared = 0;
    for (unsigned draw = 0; draw < kDraws; ++draw) {
        test.rounding = static_cast<Rounding>(draw % 6);
        test.draw(values);
        if (op == Op::FMulAdd && draw % 5 == 0) {  // Cancels all but the product's rounding error.
            const FloatCase product{Op::FMul, from, to, {}, Rounding::NearestEven, test.operands};
            test.operands[2] = Bits::of(product.evaluated().bits.low128() ^ FloatFormat::of(to).signBit());
        }
        Expectation expected{test};
        if (!expected.flags) {
            continue;
        }
        const FloatOutcome outcome = test.evaluated();
        if (!expected.isMetBy(outcome.bits) || outcome.flags != expected.flags) {
            FAIL(test.text() << ", not about " << mpfr_get_ld(expected.value, MPFR_RNDN) << " with flags "
                             << expected.flags.value_or(0));
        }
        ++compared;
    }
    CHECK(compared > kDraws / 4);
}

TEST_CASE("arithmetic rounds as MPFR does in every format and mode") {
    for (const Type type : kFormats) {
        for (const Op op : {Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FSqrt, Op::FMulAdd, Op::FMin,
                            Op::FMax, Op::FRoundExact}) {
            checkAgainstMpfr(op, type, type);
        }
    }
}

TEST_CASE("conversions round as MPFR does in every format and mode") {
    for (const Type type : kFormats) {
        for (const Type other : kFormats) {
            if (other != type) {
                checkAgainstMpfr(other.bits() < type.bits() ? Op::FPTrunc : Op::FPExt, type, other);
            }
        }
        for (const Type integer : {I1, I16, I32, I64, I128}) {
            checkAgainstMpfr(Op::FPToSI, type, integer);
            checkAgainstMpfr(Op::FPToUI, type, integer);
            checkAgainstMpfr(Op::SIToFP, integer, type);
            checkAgainstMpfr(Op::UIToFP, integer, type);
        }
    }
}

}  // namespace

bool mpfrGives(const FloatCase& test, const Bits& result) { return Expectation{test}.isMetBy(result); }

}  // namespace glassbox::ir::test
