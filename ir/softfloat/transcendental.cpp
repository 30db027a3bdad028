// Each function reduces its operand and sums a Taylor series in 128-bit fixed point.
#include "ir/softfloat/transcendental.h"

#include <array>

#include "ir/softfloat/wide.h"

namespace glassbox::ir::transcendental {
namespace {

constexpr u128 wide(u64 high, u64 low) { return u128{high} << 64 | low; }

constexpr Number kOne = Number::finite(false, 1, 0);
constexpr Number kTwo = Number::finite(false, 1, 1);
constexpr Number kQuarterPi = Number::finite(false, wide(0xc90fdaa22168c234, 0xc4c6628b80dc1cd1), -128);
constexpr Number kLn2 = Number::finite(false, wide(0xb17217f7d1cf79ab, 0xc9e3b39803f2f6af), -128);
constexpr Number kTwoOverLn2 = Number::finite(false, wide(0xb8aa3b295c17f0bb, 0xbe87fed0691d3e89), -126);
constexpr u128 kRootOfTwo = wide(0xb504f333f9de6484, 0);  // As a normalized significand.
constexpr u128 kFixedOne = u128{1} << 127;

[[gnu::always_inline, gnu::flatten]] inline u128 highProduct(u128 a, u128 b) {
    return static_cast<u128>(U256{a} * U256{b} >> 128);
}

Number sum(const Number& a, const Number& b) { return SoftFloat{}.add(a, b); }
Number product(const Number& a, const Number& b) { return SoftFloat{}.multiply(a, b); }

// A 64-bit reciprocal from below, and one step of Newton's method.
Number quotient(const Number& a, const Number& b) {
    const Number divisor = b.normalized();
    const u128 rough = kFixedOne / ((divisor.significand >> 64) + 1) << 63;
    const u128 error = (kFixedOne >> 1) - highProduct(rough, divisor.significand);
    return product(
        a, Number::finite(b.negative, rough + highProduct(rough, error << 2), -254 - divisor.exponent));
}

Number magnitude(Number x) {
    x.negative = false;
    return x;
}

Number signedAs(bool negative, Number x) {
    x.negative = negative;
    return x;
}

bool isLess(const Number& a, const Number& b) { return SoftFloat{}.compare(a, b) == Order::Less; }

Number inexact(const Number& x) {
    Number result = x.normalized();
    result.significand |= x.isZero() ? 0 : 1;
    return result;
}

constexpr auto kInverseFactorials = [] {
    std::array<u128, 32> table{kFixedOne};
    for (unsigned n = 1; n < table.size(); ++n) {
        table[n] = table[n - 1] / n;
    }
    return table;
}();

constexpr auto kInverseOdds = [] {
    std::array<u128, 44> table{};
    for (unsigned n = 0; n < table.size(); ++n) {
        table[n] = kFixedOne / (2 * n + 1);
    }
    return table;
}();

// The sum of coefficient(n) * x^n, for a magnitude below 1. No term is lost entirely, so that the result
// lies on the right side of the first.
template <typename Coefficient>
Number series(const Number& x, unsigned terms, Coefficient coefficient) {
    const Number normal = x.normalized();
    const int shift = -128 - normal.exponent;
    const u128 fraction = x.isZero() || shift >= 128 ? 0 : normal.significand >> shift;
    u128 total = 0;
    while (terms-- > 0) {
        const u128 rest = highProduct(total, fraction) | 4;
        total = x.negative ? coefficient(terms) - rest : coefficient(terms) + rest;
    }
    return Number::finite(false, total, -127);
}

// For magnitudes of at most pi / 4.
Number sineOrCosine(const Number& x, bool isSine) {
    const Number total = series(product(x, x).negated(), 15,
                                [=](unsigned n) { return kInverseFactorials[2 * n + (isSine ? 1 : 0)]; });
    return isSine ? product(x, total) : total;
}

// The sine of x plus so many right angles.
Number turnedSine(const Number& x, unsigned turns) {
    constexpr int kUnit = -65;
    constexpr u128 kRightAngle = kQuarterPi.significand >> 62;
    Number rest = magnitude(x);
    turns = x.negative ? 2 - turns : turns;
    if (x.exponent >= kUnit) {
        const u128 whole = x.significand << (x.exponent - kUnit);
        const u128 over = whole % kRightAngle;
        const bool goesBack = over > kRightAngle / 2;
        turns += static_cast<unsigned>(whole / kRightAngle) + (goesBack ? 1 : 0);
        rest = Number::finite(goesBack, goesBack ? kRightAngle - over : over, kUnit);
    }
    const Number result = sineOrCosine(rest, turns % 2 == 0);
    return turns % 4 < 2 ? result : result.negated();
}

Number eighthsOfTurn(unsigned count) { return product(kQuarterPi, Number::finite(false, count, 0)); }

Number smallArctangent(const Number& x) {
    return product(
        x, series(product(x, x).negated(), kInverseOdds.size(), [](unsigned n) { return kInverseOdds[n]; }));
}

// For 0 < y <= x.
Number angleInFirstOctant(const Number& x, const Number& y) {
    constexpr Number kTangentOfHalfOctant = Number::finite(false, 53, -7);
    if (isLess(y, product(x, kTangentOfHalfOctant))) {
        return smallArctangent(quotient(y, x));
    }
    return sum(kQuarterPi, smallArctangent(quotient(sum(y, x.negated()), sum(y, x))));
}

// For 1 + x within a factor of the root of 2 of 1. This is 2 artanh(x / (2 + x)) / ln 2.
Number log2NearOne(const Number& x) {
    const Number ratio = quotient(x, sum(kTwo, x));
    const Number total = series(product(ratio, ratio), 22, [](unsigned n) { return kInverseOdds[n]; });
    return inexact(product(product(ratio, total), kTwoOverLn2));
}

}  // namespace

Number sine(const Number& x) { return inexact(turnedSine(x, 0)); }
Number cosine(const Number& x) { return inexact(turnedSine(x, 1)); }
Number tangent(const Number& x) { return inexact(quotient(turnedSine(x, 0), turnedSine(x, 1))); }

Number angle(const Number& x, const Number& y) {
    const Number across = magnitude(x);
    const Number up = magnitude(y);
    Number result;
    if (y.isZero() || x.isInfinite()) {
        result = eighthsOfTurn(y.isInfinite() ? 1 : 0);
    } else if (x.isZero() || y.isInfinite()) {
        result = eighthsOfTurn(2);
    } else {
        result = isLess(across, up) ? sum(eighthsOfTurn(2), angleInFirstOctant(up, across).negated())
                                    : angleInFirstOctant(across, up);
    }
    return signedAs(y.negative, inexact(x.negative ? sum(eighthsOfTurn(4), result.negated()) : result));
}

Number exp2Minus1(const Number& x) {
    if (x.scale() == 0) {
        return Number::finite(x.negative, 1, x.negative ? -1 : 0);
    }
    const Number power = product(x, kLn2);
    return inexact(product(power, series(power, 28, [](unsigned n) { return kInverseFactorials[n + 1]; })));
}

Number log2(const Number& x) {
    Number reduced = x.normalized();
    const int whole = x.scale() + (reduced.significand > kRootOfTwo ? 1 : 0);
    reduced.exponent -= whole;
    const Number integral = Number::finite(whole < 0, whole < 0 ? -whole : whole, 0);
    const Number excess = sum(reduced, kOne.negated());
    return excess.isZero() ? integral : inexact(sum(integral, log2NearOne(excess)));
}

Number log2OnePlus(const Number& x) { return x.scale() < -2 ? log2NearOne(x) : log2(sum(kOne, x)); }

}  // namespace glassbox::ir::transcendental
