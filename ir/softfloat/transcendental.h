#pragma once

#include "ir/softfloat/softfloat.h"

// Elementary functions of finite, nonzero f80 values, good to about 110 bits and ready for SoftFloat::pack().
namespace glassbox::ir::transcendental {

// For magnitudes below 2^63.
Number sine(const Number& x);
Number cosine(const Number& x);
Number tangent(const Number& x);
// Of the point (x, y). Here zeros and infinities are allowed.
Number angle(const Number& x, const Number& y);
// For magnitudes of at most 1.
Number exp2Minus1(const Number& x);
// For operands above 0 and above -1.
Number log2(const Number& x);
Number log2OnePlus(const Number& x);

}  // namespace glassbox::ir::transcendental
