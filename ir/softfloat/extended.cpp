// The op fextended in full.
#include "ir/extended.h"

#include "ir/softfloat/softfloat.h"
#include "ir/softfloat/transcendental.h"

namespace glassbox::ir::extended {
namespace {

using Kind = Number::Kind;

constexpr Number kOne = Number::finite(false, 1, 0);

Number fromInteger(i64 value) {
    return Number::finite(value < 0, value < 0 ? 0 - static_cast<u64>(value) : value, 0);
}

Type typeOf(Format format) { return format == Format::Extended ? F80 : floatType(bitsOf(format)); }

FloatPolicy policyFor(Function function, u32 control) {
    const bool heedsPrecision =
        (function >= Function::Add && function <= Function::DivideInto) || function == Function::SquareRoot;
    const int precision = heedsPrecision ? precisionOf(control) : 64;
    return FloatPolicy{.nanChoice = NanChoice::LargestPayload,
                       .negativeDefaultNan = 1,
                       .flushResults = (control & kWrapUnderflow) != 0 ? Flush::Wrap : Flush::Never,
                       .precision = precision == 64
                                        ? Precision::Full
                                        : (precision == 53 ? Precision::Double : Precision::Single),
                       .signalingCompare = function == Function::Compare,
                       .reportsSubnormal = function != Function::Store,
                       .leastWhenInvalid = 1,
                       .wrapsOverflow = (control & kWrapOverflow) != 0};
}

class Calculation {
public:
    Calculation(Task task, u32 control)
        : task_(task), soft_(policyFor(task.function, control), static_cast<Rounding>(roundingOf(control))) {}

    u128 run(u128 a, u128 b) {
        const u128 value = valueOf(a, b);
        const bool unreduced = (report_ & kIncomplete) != 0 && task_.function >= Function::Sine;
        report_ |= unreduced ? 0 : soft_.flags() | (soft_.roundedAway() ? kRoundedAway : 0);
        return value | u128{report_} << kReportShift;
    }

private:
    Number readInFormat(u128 bits) {
        return isInteger(task_.format) ? fromInteger(signExtend(bits, bitsOf(task_.format)))
                                       : soft_.unpack(typeOf(task_.format), bits);
    }

    u128 valueOf(u128 aBits, u128 bBits) {
        if (task_.function == Function::Load) {
            return soft_.pack(F80, soft_.convert(F80, readInFormat(bBits)));
        }
        const Number a = soft_.unpack(F80, aBits);
        const auto b = [&] { return readInFormat(bBits); };
        switch (task_.function) {
            case Function::Compare:
            case Function::CompareQuietly: return static_cast<u32>(soft_.compare(a, b()));
            case Function::Store: return store(a);
            default: return soft_.pack(F80, isBinary() ? binary(a, b()) : unary(a));
        }
    }

    bool isBinary() const {
        using enum Function;
        const Function f = task_.function;
        return f < Store || f == Scale || f == Modulus || f == Remainder || f == Angle || f >= Log2;
    }

    u128 store(const Number& a) {
        if (isInteger(task_.format)) {
            return soft_.toInteger(a, bitsOf(task_.format), true) & lowMask(bitsOf(task_.format));
        }
        return soft_.pack(typeOf(task_.format), soft_.convert(typeOf(task_.format), a));
    }

    Number unary(const Number& a) {
        if (a.isNan()) {
            return soft_.chooseNan({a});
        }
        switch (task_.function) {
            case Function::SquareRoot: return soft_.squareRoot(F80, a);
            case Function::RoundToIntegral: return soft_.roundToIntegral(a, true);
            case Function::Exponent: return a.kind == Kind::Finite ? fromInteger(a.scale()) : logarithm(a);
            case Function::Significand: return {a.kind, a.negative, a.exponent - a.scale(), a.significand};
            case Function::Exp2Minus1: return exp2Minus1(a);
            default: return circular(a);
        }
    }

    Number binary(const Number& a, const Number& b) {
        if (a.isNan() || b.isNan()) {
            return soft_.chooseNan({a, b});
        }
        switch (task_.function) {
            case Function::Add: return soft_.add(a, b);
            case Function::Subtract: return soft_.subtract(a, b);
            case Function::SubtractFrom: return soft_.subtract(b, a);
            case Function::Multiply: return soft_.multiply(a, b);
            case Function::Divide: return soft_.divide(F80, a, b);
            case Function::DivideInto: return soft_.divide(F80, b, a);
            case Function::Scale: return scale(a, b);
            case Function::Angle: return transcendental::angle(a, b);
            case Function::Log2: return scaledLog2(a, b);
            case Function::Log2OnePlus: return scaledLog2OnePlus(a, b);
            default: return remainder(a, b);
        }
    }

    // Of the magnitude of a zero or an infinity.
    Number logarithm(const Number& a) {
        soft_.raise(a.isZero() ? kDivideByZero : 0);
        return Number::infinity(a.isZero());
    }

    Number scale(Number a, const Number& b) {
        if (b.isInfinite()) {
            return soft_.multiply(a, b.negative ? Number::zero(false) : Number::infinity(false));
        }
        constexpr unsigned kAmpleBits = 20;
        a.exponent +=
            static_cast<int>(SoftFloat{FloatPolicy{}, Rounding::TowardZero}.toInteger(b, kAmpleBits, true));
        return a;
    }

    Number remainder(const Number& a, const Number& b) {
        if (a.isInfinite() || b.isZero()) {
            return soft_.invalid();
        }
        int gap = a.scale() - b.scale();
        if (a.isZero() || b.isInfinite() || gap < -1) {
            return a;
        }
        const bool isPartial = gap >= 64;
        gap = isPartial ? 32 + gap % 32 : gap;
        // One bit below the divisor's last makes room for a gap of -1.
        const u128 dividend = a.normalized().significand >> (63 - gap);
        const u128 divisor = b.normalized().significand >> 63;
        u128 quotient = dividend / divisor;
        u128 rest = dividend % divisor;
        const bool overshoots =
            task_.function == Function::Remainder && !isPartial && 2 * rest + quotient % 2 > divisor;
        if (overshoots) {
            ++quotient;
            rest = divisor - rest;
        }
        report_ |= isPartial ? kIncomplete : quotient % 8 << kQuotientShift;
        return Number::finite(a.negative != overshoots, rest, a.scale() - gap - 64);
    }

    Number circular(const Number& a) {
        if (a.kind != Kind::Finite) {
            return a.isInfinite() ? soft_.invalid() : (task_.function == Function::Cosine ? kOne : a);
        }
        if (a.scale() >= 63) {
            report_ |= kIncomplete;
            return a;
        }
        switch (task_.function) {
            case Function::Sine: return transcendental::sine(a);
            case Function::Cosine: return transcendental::cosine(a);
            default: return transcendental::tangent(a);
        }
    }

    Number exp2Minus1(const Number& a) {
        if (a.kind != Kind::Finite) {
            return a.isInfinite() && a.negative ? kOne.negated() : a;
        }
        soft_.raise(kInexact);
        const bool inRange = soft_.compare(a.negative ? a.negated() : a, kOne) != Order::Greater;
        return inRange ? transcendental::exp2Minus1(a) : a;
    }

    Number scaledLog2(const Number& a, const Number& b) {
        if (a.negative && !a.isZero()) {
            return soft_.invalid();
        }
        if (a.isZero()) {
            return soft_.divide(F80, b.isZero() ? b : b.negated(), Number::zero(false));
        }
        const Number product = soft_.multiply(b, a.isInfinite() ? a : transcendental::log2(a));
        if (product.kind == Kind::Finite) {  // It counts as inexact even for a power of two.
            soft_.raise(product.scale() < FloatFormat::of(F80).minExponent() ? kInexact | kUnderflow
                                                                             : kInexact);
        }
        return product;
    }

    Number scaledLog2OnePlus(const Number& a, const Number& b) {
        if (a.isZero()) {
            return soft_.multiply(b, a);
        }
        if (a.isInfinite() || (a.negative && a.scale() >= 0)) {
            return scaledLog2(soft_.add(a, kOne), b);
        }
        return soft_.multiply(b, transcendental::log2OnePlus(a));
    }

    Task task_;
    SoftFloat soft_;
    u32 report_ = 0;
};

}  // namespace

u128 computeInFull(Task task, u128 a, u128 b, u32 control) { return Calculation{task, control}.run(a, b); }

u128 compute(Task task, u128 a, u128 b, u32 control) {
    const Shortcut shortcut = shortcutFor(task);
    const u128 result = shortcut != nullptr ? shortcut(a, a >> 64, b, b >> 64, control) : kDeclined;
    return result != kDeclined ? result : computeInFull(task, a, b, control);
}

}  // namespace glassbox::ir::extended
