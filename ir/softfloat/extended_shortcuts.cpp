// The usual cases of fextended in a few dozen instructions each.
#include <utility>

#include "ir/extended.h"
#include "ir/float_policy.h"
#include "ir/softfloat/format.h"

namespace glassbox::ir::extended {
namespace {

constexpr int kBias = FloatFormat::of(F80).bias();
constexpr u64 kTopBit = u64{1} << 63;

// Zero, or a number with its top bit set. The exponent is that bit's.
struct Plain {
    bool negative;
    int exponent;
    u64 significand;
    bool isUsual = true;
};

constexpr FloatFormat layoutOf(Format format) {
    return FloatFormat::of(format == Format::Single ? F32 : F64);
}

template <Format kFormat>
Plain read(u64 low, u64 high) {
    if constexpr (kFormat == Format::Extended) {
        const unsigned field = high & 0x7fff;
        const bool isNormal = field - 1 < 2 * kBias && low >= kTopBit;
        return {bitSet(high, 15), static_cast<int>(field) - kBias, low, isNormal || (field | low) == 0};
    } else if constexpr (isInteger(kFormat)) {
        constexpr unsigned kBits = bitsOf(kFormat);
        const i64 value = signExtend(low, kBits);
        const u64 magnitude = value < 0 ? 0 - static_cast<u64>(value) : value;
        const int shift = __builtin_clzll(magnitude | 1);
        return {value < 0, value == 0 ? -kBias : 63 - shift, magnitude << shift};
    } else {
        constexpr FloatFormat kLayout = layoutOf(kFormat);
        const bool negative = (low & kLayout.signBit()) != 0;
        const auto field = static_cast<int>(bitField(low, kLayout.fractionBits(), kLayout.exponentBits));
        const u64 fraction = low << (64 - kLayout.fractionBits()) >> 1;
        if (field == 0) {
            return {negative, -kBias, 0, fraction == 0};
        }
        return {negative, field - kLayout.bias(), kTopBit | fraction, field != kLayout.topExponentField()};
    }
}

u128 reported(u64 low, u64 signAndExponent, u32 report) {
    return u128{signAndExponent | u64{report} << (kReportShift - 64)} << 64 | low;
}

u128 write(const Plain& x, u32 report = 0) {
    return reported(x.significand, u64{x.negative} << 15 | (x.exponent + kBias), report);
}

u128 zero(bool negative) { return write({negative, -kBias, 0}); }

struct Rounded {
    u64 value;  // It may have wrapped to zero.
    u32 report;
};

// `dropped` is a fraction of the last place kept.
Rounded round(bool negative, u64 kept, u64 dropped, u32 control) {
    const auto rounding = static_cast<Rounding>(roundingOf(control));
    const u32 away = rounding == Rounding::NearestEven
                         ? (dropped | (kept & 1)) > kTopBit
                         : dropped != 0 && rounding == (negative ? Rounding::Down : Rounding::Up);
    return {kept + away, u32{dropped != 0} * kInexact + away * kRoundedAway};
}

// Rounds to `precision` bits, and returns the report. `rest` follows the significand.
u32 shorten(Plain& x, u64 rest, int precision, u32 control) {
    const int spare = 64 - precision;
    const u64 dropped = spare == 0 ? rest : x.significand << precision | u64{rest != 0};
    const Rounded rounded = round(x.negative, x.significand >> spare, dropped, control);
    x.significand = rounded.value << spare;
    if (x.significand == 0) {
        x.significand = kTopBit;
        ++x.exponent;
    }
    return rounded.report;
}

u128 finish(Plain x, u64 rest, u32 control) {
    if (x.exponent <= -kBias || x.exponent >= kBias) {
        return kDeclined;
    }
    const u32 report =
        (control & 1) != 0 ? shorten(x, rest, 64, control) : shorten(x, rest, precisionOf(control), control);
    return write(x, report);
}

u128 add(const Plain& a, const Plain& b, u32 control) {
    const bool aLeads = a.exponent != b.exponent ? a.exponent > b.exponent : a.significand >= b.significand;
    const bool subtracts = a.negative != b.negative;
    const bool negative = aLeads ? a.negative : b.negative;
    const int exponent = aLeads ? a.exponent : b.exponent;
    const int gap = 2 * exponent - a.exponent - b.exponent;
    // One bit of headroom takes the carry.
    const u128 large = u128{aLeads ? a.significand : b.significand} << 63;
    const u64 lesser = aLeads ? b.significand : a.significand;
    u128 small = u128{lesser} << 63 >> (gap < 127 ? gap : 127);
    if (gap > 63) {
        small |= u64{small << (gap < 127 ? gap - 63 : 0) != lesser};
    }
    const u128 sum = large + (subtracts ? 0 - small : small);
    if (sum == 0) {
        return zero(subtracts ? static_cast<Rounding>(roundingOf(control)) == Rounding::Down : negative);
    }
    const auto high = static_cast<u64>(sum >> 64);
    const int shift = high != 0 ? __builtin_clzll(high) : 64 + __builtin_clzll(static_cast<u64>(sum));
    const u128 normal = sum << shift;
    return finish({negative, exponent + 1 - shift, static_cast<u64>(normal >> 64)}, static_cast<u64>(normal),
                  control);
}

u128 multiply(const Plain& a, const Plain& b, u32 control) {
    u128 product = u128{a.significand} * b.significand;
    const auto carry = static_cast<int>(product >> 127);
    product <<= 1 - carry;
    const Plain result{a.negative != b.negative, a.exponent + b.exponent + carry,
                       static_cast<u64>(product >> 64)};
    return result.significand == 0 ? zero(result.negative)
                                   : finish(result, static_cast<u64>(product), control);
}

// Neither a quotient nor a root lies exactly halfway, so any fraction on the right side of a half will do.
u64 fractionFor(bool isExact, bool isOverHalf) { return u64{!isExact} | u64{isOverHalf} << 63; }

u128 divide(const Plain& a, const Plain& b, u32 control) {
    if (a.significand == 0 || b.significand == 0) {
        return b.significand == 0 ? kDeclined : zero(a.negative != b.negative);
    }
    const int borrow = a.significand < b.significand ? 1 : 0;
    const u128 dividend = u128{a.significand} << (63 + borrow);
    const auto quotient = static_cast<u64>(dividend / b.significand);
    const u64 rest = static_cast<u64>(dividend) - quotient * b.significand;
    return finish({a.negative != b.negative, a.exponent - b.exponent - borrow, quotient},
                  fractionFor(rest == 0, rest > b.significand - rest), control);
}

// Newton's method from above, which doubles the good bits each time round.
u128 squareRoot(const Plain& a, u32 control) {
    if (a.significand == 0 || a.negative) {
        return a.significand == 0 ? write(a) : kDeclined;
    }
    const u128 square = u128{a.significand} << (63 + (a.exponent & 1));
    const auto top = static_cast<u64>(square >> 64);
    u64 coarse = (top >> 33) + (u64{1} << 31);
    for (int step = 0; step < 3; ++step) {
        coarse = (coarse + top / coarse) / 2;
    }
    u128 root = u128{coarse} << 32;
    root = (root + square / root) / 2;
    root = root >> 64 != 0 ? ~u64{0} : root;
    while (root * root > square) {
        --root;
    }
    const u128 rest = square - root * root;
    return finish({false, a.exponent >> 1, static_cast<u64>(root)}, fractionFor(rest == 0, rest > root),
                  control);
}

u128 compare(const Plain& a, const Plain& b) {
    const auto rank = [](const Plain& x) {
        const i128 magnitude = i128{x.exponent + kBias} << 64 | x.significand;
        return x.negative ? -magnitude : magnitude;
    };
    return u32{rank(a) >= rank(b)} + u32{rank(a) > rank(b)};
}

// The magnitude of a number below 2^63, as an integer.
Rounded toWhole(const Plain& a, u32 control) {
    const u128 fixed = a.exponent < -1 ? u64{a.significand != 0} : u128{a.significand} << (a.exponent + 1);
    return round(a.negative, static_cast<u64>(fixed >> 64), static_cast<u64>(fixed), control);
}

u128 roundToIntegral(const Plain& a, u32 control) {
    if (a.exponent >= 62) {
        return kDeclined;
    }
    const Rounded whole = toWhole(a, control);
    Plain result = read<Format::Int64>(whole.value, 0);
    result.negative = a.negative;
    return write(result, whole.report);
}

template <Format kFormat>
u128 store(Plain a, u32 control) {
    if constexpr (kFormat == Format::Extended) {
        return write(a);
    } else if constexpr (isInteger(kFormat)) {
        constexpr int kBits = bitsOf(kFormat);
        if (a.exponent >= kBits - 1) {
            return kDeclined;
        }
        const Rounded whole = toWhole(a, control);
        const u64 value = (a.negative ? 0 - whole.value : whole.value) & lowMask(kBits);
        return whole.value >> (kBits - 1) != 0 ? kDeclined : reported(value, 0, whole.report);
    } else {
        constexpr FloatFormat kLayout = layoutOf(kFormat);
        if (a.exponent < kLayout.minExponent() || a.exponent >= kLayout.bias()) {
            return a.significand == 0 ? kLayout.encode(a.negative, 0, 0) : kDeclined;
        }
        const u32 report = shorten(a, 0, kLayout.precision, control);
        return reported(kLayout.encode(a.negative, a.exponent + kLayout.bias(),
                                       a.significand >> (64 - kLayout.precision)),
                        0, report);
    }
}

Plain negated(Plain x) {
    x.negative = !x.negative;
    return x;
}

template <Function kFunction, Format kFormat>
[[gnu::flatten]] u128 shortcut(u64 aLow, u64 aHigh, u64 bLow, u64 bHigh, u32 control) {
    const Plain a = read<Format::Extended>(aLow, aHigh);
    const Plain b = read<kFormat>(bLow, bHigh);
    if ((kFunction != Function::Load && !a.isUsual) || (kFunction < Function::Store && !b.isUsual)) {
        return kDeclined;
    }
    switch (kFunction) {
        case Function::Load: return write(b);
        case Function::Add: return add(a, b, control);
        case Function::Subtract: return add(a, negated(b), control);
        case Function::SubtractFrom: return add(negated(a), b, control);
        case Function::Multiply: return multiply(a, b, control);
        case Function::Divide: return divide(a, b, control);
        case Function::DivideInto: return divide(b, a, control);
        case Function::Compare:
        case Function::CompareQuietly: return compare(a, b);
        case Function::Store: return store<kFormat>(a, control);
        case Function::SquareRoot: return squareRoot(a, control);
        default: return roundToIntegral(a, control);
    }
}

constexpr unsigned kFormats = kFormatNames.size();
constexpr auto kShortcuts = []<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
    return std::array<Shortcut, sizeof...(kIndex)>{
        shortcut<static_cast<Function>(kIndex / kFormats), static_cast<Format>(kIndex % kFormats)>...};
}
(std::make_integer_sequence<unsigned, static_cast<unsigned>(Function::RoundToIntegral) * kFormats + 1>{});

}  // namespace

Shortcut shortcutFor(Task task) {
    const unsigned index =
        static_cast<unsigned>(task.function) * kFormats + static_cast<unsigned>(task.format);
    return index < kShortcuts.size() ? kShortcuts[index] : nullptr;
}

}  // namespace glassbox::ir::extended
