// Between bit patterns and Numbers: classification, rounding and NaNs.
#include <algorithm>

#include "ir/softfloat/softfloat.h"
#include "ir/softfloat/wide.h"

namespace glassbox::ir {
namespace {

using Kind = Number::Kind;
constexpr u128 kQuietBit = u128{1} << 127;

constexpr u128 ones(int count) { return count == 0 ? 0 : ~u128{0} >> (128 - count); }

}  // namespace

u32 SoftFloat::flags() const {
    const bool outranked = metNan_ || (flags_ & (kInvalid | kDivideByZero)) != 0;
    return flags_ | (metSubnormal_ && policy_.reportsSubnormal != 0 && !outranked ? kSubnormal : 0);
}

Number SoftFloat::unpack(Type type, u128 bits) {
    const FloatFormat format = formatOf(type);
    const bool negative = (bits & format.signBit()) != 0;
    const int field = static_cast<int>(bits >> format.exponentShift()) & format.topExponentField();
    const u128 stored = bits & ones(format.exponentShift());
    if (field == 0) {
        if (stored != 0 && policy_.flushInputs != 0) {
            flags_ |=
                type.lane() == F16 ? 0 : kInputFlushed;  // Arm alone flushes halves, and does so silently.
            return Number::zero(negative);
        }
        metSubnormal_ |= stored != 0;
        return Number::finite(negative, stored, format.minExponent() - format.fractionBits());
    }
    if (format.storesLeadingOne && stored < format.leadingOne()) {
        return {Kind::Unsupported, negative};
    }
    if (field == format.topExponentField() && format.hasInfinityAndNan) {
        const u128 fraction = stored << (128 - format.fractionBits());
        const Kind nan = fraction >= kQuietBit ? Kind::QuietNan : Kind::SignalingNan;
        metNan_ |= fraction != 0;
        return {fraction == 0 ? Kind::Infinite : nan, negative, 0, fraction};
    }
    return Number::finite(negative, stored | format.leadingOne(),
                          field - format.bias() - format.fractionBits());
}

u128 SoftFloat::pack(Type type, const Number& number) {
    const FloatFormat format = formatOf(type);
    if (number.isZero()) {
        return format.encode(number.negative, 0, 0);
    }
    if (number.kind == Kind::Finite) {
        return packFinite(format, number.normalized());
    }
    const u128 fraction = number.significand >> (128 - format.fractionBits());
    return format.encode(number.negative, format.topExponentField(), format.leadingOne() | fraction);
}

// Drops the lowest `count` bits of the significand: at least one, and perhaps more than it has.
SoftFloat::Rounded SoftFloat::shiftAndRound(const Number& number, int count) const {
    const u128 kept = count < 128 ? number.significand >> count : 0;
    // The dropped bits as a fraction of 2^128; past that, all that matters is that it is small.
    const u128 dropped = count <= 128 ? number.significand << (128 - count) : 1;
    if (dropped == 0) {
        return {kept, false};
    }
    constexpr u128 kHalf = u128{1} << 127;
    const bool odd = (kept & 1) != 0;
    bool away = false;
    switch (rounding_) {
        case Rounding::NearestEven: away = dropped > kHalf || (dropped == kHalf && odd); break;
        case Rounding::Down: away = number.negative; break;
        case Rounding::Up: away = !number.negative; break;
        case Rounding::TowardZero: break;
        case Rounding::NearestAway: away = dropped >= kHalf; break;
        case Rounding::ToOdd: away = !odd; break;
    }
    return {kept + (away ? 1 : 0), true, away};
}

u128 SoftFloat::packFinite(const FloatFormat& format, const Number& number) {
    int precision = format.precision;
    if (format.storesLeadingOne && policy_.precision != Precision::Full) {
        precision = FloatFormat::of(policy_.precision == Precision::Double ? F64 : F32).precision;
    }
    const int leading = number.exponent + 127;
    const int shortfall = std::max(format.minExponent() - leading, 0);
    const bool escapes = shortfall == 1 && policy_.tinyBeforeRounding == 0 &&
                         shiftAndRound(number, 128 - precision).value >> precision != 0;
    const bool tiny = shortfall > 0 && !escapes;
    if (tiny && policy_.flushResults == Flush::Wrap) {
        return packWrapped(format, number, kUnderflow);
    }
    if (tiny && policy_.flushResults != Flush::Never) {
        flags_ |= policy_.flushResults == Flush::Inexactly ? kUnderflow | kInexact : kUnderflow;
        return format.encode(number.negative, 0, 0);
    }

    const Rounded rounded = shiftAndRound(number, 128 - precision + shortfall);
    const int carry = static_cast<int>(rounded.value >> precision);
    const int exponent = leading + shortfall + carry;
    if (exponent > format.maxExponent()) {
        return policy_.wrapsOverflow != 0 ? packWrapped(format, number, kOverflow)
                                          : packOverflow(format, number.negative, precision);
    }
    roundedAway_ |= rounded.away;
    if (rounded.inexact) {
        flags_ |= tiny ? kUnderflow | kInexact : kInexact;
    }
    const u128 significand = rounded.value >> carry << (format.precision - precision);
    const bool normal = significand >= format.leadingOne();
    return format.encode(number.negative, normal ? exponent + format.bias() : 0, significand);
}

// A result that is still out of range becomes zero or an infinity. Only in f80 does that alone make it
// inexact.
u128 SoftFloat::packWrapped(const FloatFormat& format, Number number, u32 flag) {
    FloatPolicy plain = policy_;
    plain.flushResults = Flush::Inexactly;
    plain.wrapsOverflow = 0;
    SoftFloat scaled{plain, rounding_};
    number.exponent += (flag == kUnderflow ? 3 : -3) * (1 << (format.exponentBits - 2));
    const u128 bits = scaled.packFinite(format, number);
    const bool infinite = (scaled.flags_ & kOverflow) != 0;
    const bool inexact = format.storesLeadingOne ? (scaled.flags_ & kInexact) != 0
                                                 : shiftAndRound(number, 128 - format.precision).inexact;
    flags_ |= flag | (inexact ? kInexact : 0);
    roundedAway_ = infinite || scaled.roundedAway_;
    return infinite ? format.encode(number.negative, format.topExponentField(), format.leadingOne()) : bits;
}

u128 SoftFloat::packOverflow(const FloatFormat& format, bool negative, int precision) {
    flags_ |= format.hasInfinityAndNan ? kOverflow | kInexact : kInvalid;
    const bool outward = rounding_ == Rounding::NearestEven || rounding_ == Rounding::NearestAway ||
                         rounding_ == (negative ? Rounding::Down : Rounding::Up);
    roundedAway_ = outward;
    if (outward && format.hasInfinityAndNan) {
        return format.encode(negative, format.topExponentField(), format.leadingOne());
    }
    const u128 largest = ones(precision) << (format.precision - precision);
    return format.encode(negative, format.maxExponent() + format.bias(), largest);
}

Number SoftFloat::defaultNan() const {
    return {Kind::QuietNan, policy_.negativeDefaultNan != 0, 0, kQuietBit};
}

Number SoftFloat::invalid() {
    flags_ |= kInvalid;
    return defaultNan();
}

Number SoftFloat::chooseNan(std::initializer_list<Number> operands) {
    const auto outranks = [this](const Number& later, const Number& earlier) {
        switch (policy_.nanChoice) {
            case NanChoice::SignalingFirst: return later.signals() && !earlier.signals();
            case NanChoice::LargestPayload:
                return later.significand == earlier.significand ? !later.negative
                                                                : later.significand > earlier.significand;
            default: return false;
        }
    };
    Number chosen;
    for (const Number& operand : operands) {
        if (operand.kind == Kind::Unsupported) {
            return invalid();
        }
        flags_ |= operand.signals() ? kInvalid : 0;
        if (operand.isNan() && (!chosen.isNan() || outranks(operand, chosen))) {
            chosen = operand;
        }
    }
    return policy_.onlyDefaultNan != 0
               ? defaultNan()
               : Number{Kind::QuietNan, chosen.negative, 0, chosen.significand | kQuietBit};
}

Number SoftFloat::convert(Type to, const Number& a) {
    if (!formatOf(to).hasInfinityAndNan && (a.isNan() || a.isInfinite())) {
        // The Arm ARM's FPConvert(): a NaN becomes zero, and an infinity saturates.
        flags_ |= kInvalid;
        return Number::finite(a.negative, a.isNan() ? 0 : 1, formatOf(to).maxExponent() + 1);
    }
    return a.isNan() ? chooseNan({a}) : a;
}

Number SoftFloat::roundToIntegral(const Number& a, bool raisesInexact) {
    if (a.isNan()) {
        return chooseNan({a});
    }
    if (a.kind != Kind::Finite || a.exponent >= 0) {
        return a;
    }
    const Rounded rounded = shiftAndRound(a, -a.exponent);
    roundedAway_ = rounded.away;
    flags_ |= rounded.inexact && raisesInexact ? kInexact : 0;
    return Number::finite(a.negative, rounded.value, 0);
}

u128 SoftFloat::toInteger(const Number& a, unsigned bits, bool isSigned) {
    const u128 highest = ones(static_cast<int>(isSigned ? bits - 1 : bits));
    const bool givesLeast = isSigned && policy_.leastWhenInvalid != 0;
    if (a.isNan() || a.isZero()) {
        flags_ |= a.isNan() ? kInvalid : 0;
        return a.isNan() && givesLeast ? ~highest : 0;
    }
    const u128 limit = a.negative ? (isSigned ? highest + 1 : 0) : highest;
    Rounded magnitude{limit, false};
    bool fits = !a.isInfinite() && bitLength(a.significand) + a.exponent <= 128;
    if (fits) {
        magnitude =
            a.exponent < 0 ? shiftAndRound(a, -a.exponent) : Rounded{a.significand << a.exponent, false};
        fits = magnitude.value <= limit;
    }
    flags_ |= fits ? (magnitude.inexact ? kInexact : 0) : kInvalid;
    roundedAway_ = fits && magnitude.away;
    if (!fits && givesLeast) {
        return ~highest;
    }
    const u128 result = std::min(magnitude.value, limit);
    return a.negative ? 0 - result : result;
}

}  // namespace glassbox::ir
