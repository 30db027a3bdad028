// Results here are exact, or else "jammed": cut short, with the lowest bit set to show that more followed.
// That rounds like the exact result so long as it has two bits more than the format.
#include <algorithm>
#include <tuple>

#include "ir/softfloat/softfloat.h"
#include "ir/softfloat/wide.h"

namespace glassbox::ir {
namespace {

// u128 has room for the intermediate results of significands up to this size; beyond it they take U256.
constexpr int kNarrowBits = 53;

// A nonzero value, significand * 2^exponent, on its way to a result.
template <typename Wide>
struct Term {
    static constexpr int kBits = sizeof(Wide) * 8;

    bool negative;
    int exponent;
    Wide significand;

    static Term of(const Number& number) { return {number.negative, number.exponent, number.significand}; }

    // With `length` significant bits, no fewer than it has.
    Term stretched(int length) const {
        const int shift = length - bitLength(significand);
        return {negative, exponent - shift, significand << shift};
    }
    Term jammed(bool inexact) const { return {negative, exponent, significand | Wide{inexact ? 1U : 0U}}; }
    Term shiftedRight(int count) const {
        const int shift = std::min(count, kBits - 1);
        const Wide kept = significand >> shift;
        return Term{negative, exponent + count, kept}.jammed(kept << shift != significand);
    }
    Number number() const {
        const Term cut = shiftedRight(std::max(bitLength(significand) - 128, 0));
        return Number::finite(negative, static_cast<u128>(cut.significand), cut.exponent);
    }
};

template <typename Wide>
Term<Wide> product(const Number& a, const Number& b) {
    return {a.negative != b.negative, a.exponent + b.exponent, Wide{a.significand} * Wide{b.significand}};
}

// Bits are lost only when the exponents are far apart, and then at most one leading bit cancels.
template <typename Wide>
Number sum(Term<Wide> a, Term<Wide> b) {
    a = a.stretched(Term<Wide>::kBits - 1);
    b = b.stretched(Term<Wide>::kBits - 1);
    if (std::tie(a.exponent, a.significand) < std::tie(b.exponent, b.significand)) {
        std::swap(a, b);
    }
    const Wide smaller = b.shiftedRight(a.exponent - b.exponent).significand;
    a.significand = a.negative == b.negative ? a.significand + smaller : a.significand - smaller;
    return a.number();
}

template <typename Wide>
Number quotient(const Number& a, const Number& b) {
    const auto dividend = Term<Wide>::of(a).stretched(Term<Wide>::kBits);
    const Wide divisor = b.significand;
    const Term<Wide> result{a.negative != b.negative, dividend.exponent - b.exponent,
                            dividend.significand / divisor};
    return result.jammed(result.significand * divisor != dividend.significand).number();
}

// Digit by digit, in binary.
template <typename Wide>
Number root(const Number& a) {
    constexpr int kBits = Term<Wide>::kBits;
    auto square = Term<Wide>::of(a).stretched(kBits - 1);
    if (square.exponent % 2 != 0) {
        square = square.stretched(kBits);
    }
    Wide rest = square.significand;
    Wide result = 0;
    for (Wide bit = Wide{1} << (kBits - 2); bit != Wide{0}; bit = bit >> 2) {
        const Wide trial = result | bit;
        result = result >> 1;
        if (rest >= trial) {
            rest = rest - trial;
            result = result | bit;
        }
    }
    return Term<Wide>{false, square.exponent / 2, result}.jammed(rest != Wide{0}).number();
}

bool areNarrow(const Number& a, const Number& b, const Number& c = {}) {
    return (a.significand | b.significand | c.significand) >> kNarrowBits == 0;
}

bool isNarrow(Type type) { return FloatFormat::of(type).precision <= kNarrowBits; }

bool isZeroTimesInfinity(const Number& a, const Number& b) {
    return (a.isZero() && b.isInfinite()) || (a.isInfinite() && b.isZero());
}

// For numbers, with -0 below +0.
Order totalOrder(const Number& a, const Number& b) {
    if (a.negative != b.negative) {
        return a.negative ? Order::Less : Order::Greater;
    }
    const auto magnitude = [](const Number& number) {
        const Number normal = number.kind == Number::Kind::Finite ? number.normalized() : Number{number.kind};
        return std::tuple{normal.kind, normal.exponent, normal.significand};
    };
    const auto order = magnitude(a) <=> magnitude(b);
    return std::is_eq(order) ? Order::Equal
                             : (std::is_lt(order) != a.negative ? Order::Less : Order::Greater);
}

}  // namespace

// IEEE 754 section 6.3.
Number SoftFloat::exactZeroSum(bool aNegative, bool bNegative) const {
    return Number::zero(aNegative == bNegative ? aNegative : rounding_ == Rounding::Down);
}

[[gnu::flatten]] Number SoftFloat::add(const Number& a, const Number& b) {
    if (a.isNan() || b.isNan()) {
        return chooseNan({a, b});
    }
    return multiplyAdd(a, Number::finite(false, 1, 0), b);
}

Number SoftFloat::subtract(const Number& a, const Number& b) { return add(a, b.negated()); }

[[gnu::flatten]] Number SoftFloat::multiply(const Number& a, const Number& b) {
    if (a.isNan() || b.isNan()) {
        return chooseNan({a, b});
    }
    if (isZeroTimesInfinity(a, b)) {
        return invalid();
    }
    if (a.isInfinite() || b.isInfinite()) {
        return Number::infinity(a.negative != b.negative);
    }
    return areNarrow(a, b) ? product<u128>(a, b).number() : product<U256>(a, b).number();
}

[[gnu::flatten]] Number SoftFloat::multiplyAdd(const Number& a, const Number& b, const Number& addend) {
    if (a.isNan() || b.isNan() || addend.isNan()) {
        if (policy_.nanChoice != NanChoice::SignalingFirst) {
            return chooseNan({a, b, addend});
        }
        return isZeroTimesInfinity(a, b) && !addend.signals() ? invalid() : chooseNan({addend, a, b});
    }
    const bool negative = a.negative != b.negative;
    if (a.isInfinite() || b.isInfinite()) {
        return addend.isInfinite() && addend.negative != negative ? invalid() : multiply(a, b);
    }
    if (addend.isInfinite() || a.isZero() || b.isZero()) {
        return addend.isZero() ? exactZeroSum(negative, addend.negative) : addend;
    }
    if (addend.isZero()) {
        return multiply(a, b);
    }
    const Number result = areNarrow(a, b, addend) ? sum(product<u128>(a, b), Term<u128>::of(addend))
                                                  : sum(product<U256>(a, b), Term<U256>::of(addend));
    return result.isZero() ? exactZeroSum(negative, addend.negative) : result;
}

Number SoftFloat::divide(Type type, const Number& a, const Number& b) {
    if (a.isNan() || b.isNan()) {
        return chooseNan({a, b});
    }
    if (a.kind == b.kind && a.kind != Number::Kind::Finite) {
        return invalid();
    }
    const bool negative = a.negative != b.negative;
    if (a.isInfinite() || b.isZero()) {
        flags_ |= a.isInfinite() ? 0 : kDivideByZero;
        return Number::infinity(negative);
    }
    if (a.isZero() || b.isInfinite()) {
        return Number::zero(negative);
    }
    return isNarrow(type) ? quotient<u128>(a, b) : quotient<U256>(a, b);
}

Number SoftFloat::squareRoot(Type type, const Number& a) {
    if (a.isNan()) {
        return chooseNan({a});
    }
    if (a.negative && !a.isZero()) {
        return invalid();
    }
    if (a.kind != Number::Kind::Finite) {
        return a;
    }
    return isNarrow(type) ? root<u128>(a) : root<U256>(a);
}

Order SoftFloat::compare(const Number& a, const Number& b) {
    if (a.isNan() || b.isNan()) {
        flags_ |= a.signals() || b.signals() || policy_.signalingCompare != 0 ? kInvalid : 0;
        return Order::Unordered;
    }
    return a.isZero() && b.isZero() ? Order::Equal : totalOrder(a, b);
}

Number SoftFloat::extreme(Order wanted, const Number& a, const Number& b) {
    if (a.isNan() || b.isNan()) {
        return chooseNan({a, b});
    }
    return totalOrder(a, b) == wanted ? a : b;
}

Number SoftFloat::extremeNumber(Order wanted, const Number& a, const Number& b) {
    if (a.isNan() != b.isNan() && !a.signals() && !b.signals()) {
        return a.isNan() ? b : a;
    }
    return extreme(wanted, a, b);
}

}  // namespace glassbox::ir
