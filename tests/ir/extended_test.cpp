// The op fextended. tests/differential holds it against a real x87.
#include "ir/extended.h"

#include <mpfr.h>

#include <catch2/catch.hpp>

#include "ir/float_policy.h"
#include "ir/softfloat/format.h"
#include "tests/ir/edge_values.h"

namespace glassbox::ir::test {
namespace {

using extended::Format, extended::Function, extended::Task;

constexpr u32 kFullPrecision = 3;
constexpr FloatFormat kLayout = FloatFormat::of(F80);

// An f80 within a few binades of 2^scale.
u128 drawNear(EdgeValues& values, int scale, unsigned spread) {
    const u128 significand = values.next(I64).low() | kLayout.leadingOne();
    return kLayout.encode(values.below(2) == 0,
                          kLayout.bias() + scale - static_cast<int>(values.below(spread)), significand);
}

TEST_CASE("every shortcut of fextended agrees with soft float") {
    constexpr std::array kTypes{F80, F32, F64, I16, I32, I64};
    constexpr unsigned kDraws = 6000;
    EdgeValues values{Catch::rngSeed()};
    for (unsigned code = 0; code < extended::kFunctionNames.size() * kTypes.size(); ++code) {
        const Task task{static_cast<Function>(code / kTypes.size()),
                        static_cast<Format>(code % kTypes.size())};
        const extended::Shortcut shortcut = task.isValid() ? extended::shortcutFor(task) : nullptr;
        unsigned handled = 0;
        for (unsigned draw = 0; shortcut != nullptr && draw < kDraws; ++draw) {
            const Type type = kTypes[code % kTypes.size()];
            const u128 a = draw % 2 == 0 ? drawNear(values, 66, 70) : values.next(F80).low128();
            const u128 b =
                draw % 4 == 0 && type == F80 ? drawNear(values, 66, 70) : values.next(type).low128();
            const u32 control = values.below(64);
            const u128 quick = shortcut(a, a >> 64, b, b >> 64, control);
            handled += quick != extended::kDeclined ? 1 : 0;
            if (const u128 full = computeInFull(task, a, b, control);
                quick != extended::kDeclined && quick != full) {
                CAPTURE(task.packed(), control, hex(Bits::of(a)), hex(Bits::of(b)));
                REQUIRE(hex(Bits::of(quick)) == hex(Bits::of(full)));
            }
        }
        CHECK((shortcut == nullptr || handled > kDraws / 10));
    }
}

class Real {
public:
    Real() { mpfr_init2(value_, 400); }
    explicit Real(u128 bits) : Real() {
        const int field = static_cast<int>(bits >> 64) & kLayout.topExponentField();
        mpfr_set_ui_2exp(value_, static_cast<u64>(bits), field - kLayout.bias() - kLayout.fractionBits(),
                         MPFR_RNDN);
        mpfr_setsign(value_, value_, (bits & kLayout.signBit()) != 0, MPFR_RNDN);
    }
    Real(const Real&) = delete;
    ~Real() { mpfr_clear(value_); }

    operator mpfr_ptr() { return value_; }

private:
    mpfr_t value_;
};

void reduceByShortPi(Real& angle) {
    Real pi, shortPi;
    mpfr_const_pi(pi, MPFR_RNDN);
    mpfr_set(shortPi, static_cast<mpfr_ptr>(pi), MPFR_RNDN);
    mpfr_prec_round(shortPi, 66, MPFR_RNDN);
    mpfr_div_2ui(pi, pi, 1, MPFR_RNDN);
    mpfr_div_2ui(shortPi, shortPi, 1, MPFR_RNDN);
    Real turns;
    mpfr_div(turns, angle, shortPi, MPFR_RNDN);
    mpfr_rint(turns, turns, MPFR_RNDN);
    mpfr_sub(pi, pi, shortPi, MPFR_RNDN);
    mpfr_fma(angle, turns, pi, angle, MPFR_RNDN);
}

void computeExactly(Function function, Real& a, Real& b) {
    if (function <= Function::Tangent) {
        reduceByShortPi(a);
    }
    switch (function) {
        case Function::Sine: mpfr_sin(a, a, MPFR_RNDN); break;
        case Function::Cosine: mpfr_cos(a, a, MPFR_RNDN); break;
        case Function::Tangent: mpfr_tan(a, a, MPFR_RNDN); break;
        case Function::Angle: mpfr_atan2(a, b, a, MPFR_RNDN); break;
        case Function::Exp2Minus1: mpfr_exp2m1(a, a, MPFR_RNDN); break;
        default:
            if (function == Function::Log2) {
                mpfr_log2(a, a, MPFR_RNDN);
            } else {
                mpfr_log2p1(a, a, MPFR_RNDN);
            }
            mpfr_mul(a, a, b, MPFR_RNDN);
    }
}

TEST_CASE("the transcendental functions are rounded to nearest, give or take a billionth of the last place") {
    using enum Function;
    const Function function = GENERATE(Sine, Cosine, Tangent, Angle, Exp2Minus1, Log2, Log2OnePlus);
    EdgeValues values{Catch::rngSeed()};
    for (unsigned draw = 0; draw < 3000; ++draw) {
        const int scale = function == Exp2Minus1 || function == Log2OnePlus ? -1 : (draw % 4 == 0 ? 62 : 2);
        const u128 a =
            drawNear(values, scale, draw % 2 == 0 ? 130 : 5) & ~(function == Log2 ? kLayout.signBit() : 0);
        const u128 b = drawNear(values, 2, 5);
        const u128 result = extended::compute({function}, a, b, kFullPrecision);
        Real error{a}, second{b}, ours{result};
        computeExactly(function, error, second);
        mpfr_sub(error, error, ours, MPFR_RNDN);
        const int field = static_cast<int>(result >> 64) & kLayout.topExponentField();
        mpfr_mul_2si(error, error, kLayout.fractionBits() + kLayout.bias() - field, MPFR_RNDN);
        if (const double places = std::abs(mpfr_get_d(error, MPFR_RNDN)); !(places < 0.5 + 1e-9)) {
            FAIL(extended::kFunctionNames[static_cast<unsigned>(function)]
                 << " of " << hex(Bits::of(a)) << " and " << hex(Bits::of(b)) << " is off by " << places);
        }
    }
    SUCCEED();
}

}  // namespace
}  // namespace glassbox::ir::test
