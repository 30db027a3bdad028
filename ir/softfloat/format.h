#pragma once

#include "ir/type.h"

namespace glassbox::ir {

// The layout of a binary floating-point format: sign, exponent, significand.
struct FloatFormat {
    int exponentBits = 0;
    int precision = 0;  // Significand bits, counting the leading one.
    bool storesLeadingOne = false;
    bool hasInfinityAndNan = true;

    static constexpr FloatFormat of(Type type) {
        switch (type.scalar()) {
            case Scalar::F16: return {5, 11};
            case Scalar::F32: return {8, 24};
            case Scalar::F64: return {11, 53};
            case Scalar::F80: return {15, 64, true};
            default: return {15, 113};
        }
    }

    constexpr int fractionBits() const { return precision - 1; }
    constexpr int exponentShift() const { return storesLeadingOne ? precision : fractionBits(); }
    constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
    constexpr int topExponentField() const { return (1 << exponentBits) - 1; }
    constexpr int minExponent() const { return 1 - bias(); }
    constexpr int maxExponent() const { return hasInfinityAndNan ? bias() : bias() + 1; }

    constexpr u128 leadingOne() const { return u128{1} << fractionBits(); }
    constexpr u128 signBit() const { return u128{1} << (exponentShift() + exponentBits); }
    // `significand` includes the leading one, stored or not.
    constexpr u128 encode(bool negative, int exponentField, u128 significand) const {
        return (negative ? signBit() : 0) | static_cast<u128>(exponentField) << exponentShift() |
               (storesLeadingOne ? significand : significand & ~leadingOne());
    }
    constexpr u128 powerOfTwo(int exponent) const { return encode(false, exponent + bias(), leadingOne()); }
    constexpr u128 infinity() const { return encode(false, topExponentField(), leadingOne()); }
};

}  // namespace glassbox::ir
