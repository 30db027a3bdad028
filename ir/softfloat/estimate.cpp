// Estimates good to 8 bits, as the Arm ARM's FPRecipEstimate() and FPRSqrtEstimate() define them, and to 12.
#include "ir/softfloat/softfloat.h"

namespace glassbox::ir {
namespace {

// `function` of the middle of the interval that shares the operand's leading bits, rounded to 13 bits.
template <typename Function>
u32 estimateAtMiddle(u32 single, int intervalBits, Function function) {
    SoftFloat soft{FloatPolicy{.negativeDefaultNan = 1, .flushInputs = 1, .flushResults = Flush::Exactly},
                   {}};
    Number operand = soft.unpack(F32, single);
    if (operand.kind == Number::Kind::Finite) {
        operand.significand = (operand.significand >> (intervalBits - 1) | 1) << (intervalBits - 1);
    }
    Number result = function(soft, operand);
    if (result.kind == Number::Kind::Finite) {
        result = result.normalized();
        result = Number::finite(result.negative, ((result.significand >> (128 - 14)) + 1) / 2,
                                result.exponent + 128 - 13);
    }
    return soft.pack(F32, result);
}

}  // namespace

u32 reciprocalTo12Bits(u32 single) {
    return estimateAtMiddle(single, 12, [](SoftFloat& soft, const Number& x) {
        return soft.divide(F32, Number::finite(false, 1, 0), x);
    });
}

u32 reciprocalRootTo12Bits(u32 single) {
    return estimateAtMiddle(single, 13, [](SoftFloat& soft, const Number& x) {
        return soft.divide(F64, Number::finite(false, 1, 0), soft.squareRoot(F32, x));
    });
}

unsigned estimateReciprocal(unsigned fraction) { return ((1U << 19) / (fraction * 2 + 1) + 1) / 2; }

unsigned estimateReciprocalRoot(unsigned fraction) {
    // The middle of the operand's interval, in 1024ths. From one half up, its lowest bit is ignored.
    const unsigned middle = fraction < 256 ? fraction * 2 + 1 : (fraction | 1) * 2;
    unsigned root = 512;
    for (unsigned bit = 256; bit != 0; bit /= 2) {
        root += middle * (root + bit) * (root + bit) < 1U << 28 ? bit : 0;
    }
    return (root + 1) / 2;
}

Number SoftFloat::reciprocalEstimate(const Number& a) {
    if (a.kind != Number::Kind::Finite) {
        return divide(F32, Number::finite(false, 1, 0), a);
    }
    const Number normal = a.normalized();
    const int scale = normal.exponent + 128;  // a = fraction * 2^scale
    const auto fraction = static_cast<unsigned>(normal.significand >> (128 - 9));
    return Number::finite(a.negative, estimateReciprocal(fraction), -scale - 8);
}

Number SoftFloat::reciprocalRootEstimate(const Number& a) {
    if (a.kind != Number::Kind::Finite || a.negative) {
        return reciprocalEstimate(squareRoot(F32, a));
    }
    const Number normal = a.normalized();
    const int odd = normal.exponent & 1;
    const int scale = normal.exponent + 128 + odd;
    const auto fraction = static_cast<unsigned>(normal.significand >> (128 - 9 + odd));
    return Number::finite(false, estimateReciprocalRoot(fraction), -scale / 2 - 8);
}

}  // namespace glassbox::ir
