#pragma once

#include <initializer_list>

#include "ir/float_policy.h"
#include "ir/softfloat/format.h"
#include "ir/softfloat/wide.h"

namespace glassbox::ir {

// A float of any format, taken apart.
struct Number {
    // Unsupported is an f80 whose stored leading bit contradicts its exponent.
    enum class Kind : u8 { Zero, Finite, Infinite, QuietNan, SignalingNan, Unsupported };

    Kind kind = Kind::Zero;
    bool negative = false;
    // A finite value is significand * 2^exponent. A NaN keeps its fraction in the significand's top bits.
    int exponent = 0;
    u128 significand = 0;

    static constexpr Number finite(bool negative, u128 significand, int exponent) {
        return {significand == 0 ? Kind::Zero : Kind::Finite, negative, exponent, significand};
    }
    static constexpr Number zero(bool negative) { return {Kind::Zero, negative}; }
    static constexpr Number infinity(bool negative) { return {Kind::Infinite, negative}; }

    constexpr bool isZero() const { return kind == Kind::Zero; }
    constexpr bool isInfinite() const { return kind == Kind::Infinite; }
    constexpr bool isNan() const { return kind >= Kind::QuietNan; }
    constexpr bool signals() const { return kind >= Kind::SignalingNan; }
    // The same finite value with bit 127 of its significand set.
    [[gnu::always_inline]] constexpr Number normalized() const {
        const int shift = (128 - bitLength(significand)) % 128;
        return {kind, negative, exponent - shift, significand << shift};
    }
    // The exponent of a finite value's leading bit.
    int scale() const { return normalized().exponent + 127; }
    // A NaN stays as it is.
    constexpr Number negated() const { return {kind, negative == isNan(), exponent, significand}; }
};

// IEEE 754 arithmetic in integers. An operation is unpack(), a method that gives a result with enough bits
// to round correctly, and pack(), which rounds it.
class SoftFloat {
public:
    SoftFloat() = default;
    SoftFloat(FloatPolicy policy, Rounding rounding) : policy_(policy), rounding_(rounding) {}

    // These two describe a single operation.
    u32 flags() const;
    bool roundedAway() const { return roundedAway_; }
    void raise(u32 flags) { flags_ |= flags; }

    Number unpack(Type type, u128 bits);
    u128 pack(Type type, const Number& number);

    Number add(const Number& a, const Number& b);
    Number subtract(const Number& a, const Number& b);
    Number multiply(const Number& a, const Number& b);
    Number multiplyAdd(const Number& a, const Number& b, const Number& addend);
    // These two work out as many bits as `type` needs.
    Number divide(Type type, const Number& a, const Number& b);
    Number squareRoot(Type type, const Number& a);
    Number reciprocalEstimate(const Number& a);
    Number reciprocalRootEstimate(const Number& a);

    Order compare(const Number& a, const Number& b);
    // The operand on the `wanted` side of the other, with -0 below +0. Any NaN gives a NaN.
    Number extreme(Order wanted, const Number& a, const Number& b);
    // The same, but a number wins over a quiet NaN.
    Number extremeNumber(Order wanted, const Number& a, const Number& b);

    Number roundToIntegral(const Number& a, bool raisesInexact);
    // Saturates, and gives 0 for a NaN.
    u128 toInteger(const Number& a, unsigned bits, bool isSigned);
    // Prepares a value for pack() into another format.
    Number convert(Type to, const Number& a);

    Number invalid();
    Number chooseNan(std::initializer_list<Number> operands);

private:
    struct Rounded {
        u128 value;
        bool inexact;
        bool away = false;
    };

    [[gnu::always_inline]] FloatFormat formatOf(Type type) const {
        FloatFormat format = FloatFormat::of(type);
        format.hasInfinityAndNan = type.lane() != F16 || policy_.finiteHalf == 0;
        return format;
    }
    Rounded shiftAndRound(const Number& number, int count) const;
    u128 packFinite(const FloatFormat& format, const Number& number);
    u128 packWrapped(const FloatFormat& format, Number number, u32 flag);
    u128 packOverflow(const FloatFormat& format, bool negative, int precision);
    Number defaultNan() const;
    Number exactZeroSum(bool aNegative, bool bNegative) const;

    FloatPolicy policy_;
    Rounding rounding_ = Rounding::NearestEven;
    u32 flags_ = 0;
    bool metSubnormal_ = false;
    bool metNan_ = false;
    bool roundedAway_ = false;
};

// The 9-bit fixed-point estimates of the Arm ARM's RecipEstimate() and RecipSqrtEstimate(). An operand
// counts 512ths, from 256 and from 128; a result counts 256ths.
unsigned estimateReciprocal(unsigned fraction);
unsigned estimateReciprocalRoot(unsigned fraction);

// The ops frecip12 and frsqrt12, on the bits of an f32.
u32 reciprocalTo12Bits(u32 single);
u32 reciprocalRootTo12Bits(u32 single);

}  // namespace glassbox::ir
