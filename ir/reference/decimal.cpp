// d64 and d128, in IEEE 754's binary integer encoding, by way of Intel's library.
#include <cfenv>

// clang-format off
#include <bid_conf.h>
#include <bid_functions.h>
// clang-format on

#include "ir/reference/families.h"
#include "ir/reference/lanes.h"

namespace glassbox::ir {
namespace {

// A finite d128 is a sign, a biased exponent and a coefficient.
constexpr unsigned kSignShift = 127;
constexpr unsigned kExponentShift = 113;
constexpr unsigned kExponentBits = 14;
constexpr unsigned kBias = 6176;

BID_UINT128 wide(u128 bits) { return std::bit_cast<BID_UINT128>(bits); }
u128 bitsOf(BID_UINT128 number) { return std::bit_cast<u128>(number); }

BID_UINT128 encode(bool negative, u128 coefficient, unsigned exponent) {
    return wide(u128{negative} << kSignShift | u128{kBias + exponent} << kExponentShift | coefficient);
}

// One operation. The library numbers the first five roundings as we do.
class Decimal {
public:
    Decimal(const Operation& operation, const Operands& operands, Rounding rounding)
        : operation_(operation),
          operands_(operands),
          source_(operation.operandTypes[0]),
          toOdd_(rounding == Rounding::ToOdd),
          mode_(toOdd_ ? BID_ROUNDING_TO_ZERO : static_cast<_IDEC_round>(rounding)) {}

    u128 compute() {
        switch (operation_.op) {
            case Op::FAdd: return arithmetic(bid64_add, bid128_add);
            case Op::FSub: return arithmetic(bid64_sub, bid128_sub);
            case Op::FMul: return arithmetic(bid64_mul, bid128_mul);
            case Op::FDiv: return arithmetic(bid64_div, bid128_div);
            case Op::FCmp: return (relationOf(compare()) & operation_.imm) != 0 ? ~u128{0} : 0;
            case Op::FOrder: return static_cast<u32>(compare());
            case Op::FPExt: return bitsOf(widened(0));
            case Op::FPTrunc: return jammed(bid128_to_bid64(widened(0), mode_, &status_));
            case Op::FPToUI: return toInteger(false);
            case Op::FPToSI: return toInteger(true);
            case Op::UIToFP: return fromInteger(false, laneOf(operands_[0], source_, 0));
            case Op::SIToFP: {
                const i128 value = signedLaneOf(operands_[0], source_, 0);
                const auto bits = static_cast<u128>(value);
                return fromInteger(value < 0, value < 0 ? 0 - bits : bits);
            }
            default: __builtin_unreachable();
        }
    }

    u32 flags() const {
        const auto flag = [&](_IDEC_flags theirs, u32 ours) { return (status_ & theirs) != 0 ? ours : 0; };
        return flag(BID_INVALID_EXCEPTION, kInvalid) | flag(BID_ZERO_DIVIDE_EXCEPTION, kDivideByZero) |
               flag(BID_OVERFLOW_EXCEPTION, kOverflow) | flag(BID_UNDERFLOW_EXCEPTION, kUnderflow) |
               flag(BID_INEXACT_EXCEPTION, kInexact);
    }

private:
    BID_UINT128 widened(unsigned index) {
        return source_ == D64 ? bid64_to_bid128(operands_[index].low(), &status_)
                              : wide(operands_[index].low128());
    }

    // Makes an inexact result odd, if that is the rounding. A coefficient ends in the lowest bit.
    u128 jammed(u128 bits) const { return bits | (toOdd_ && (status_ & BID_INEXACT_EXCEPTION) != 0 ? 1 : 0); }

    u128 arithmetic(decltype(bid64_add)* narrowFunction, decltype(bid128_add)* wideFunction) {
        return jammed(source_ == D64 ? narrowFunction(operands_[0].low(), operands_[1].low(), mode_, &status_)
                                     : bitsOf(wideFunction(widened(0), widened(1), mode_, &status_)));
    }

    Order compare() {
        const BID_UINT128 a = widened(0);
        const BID_UINT128 b = widened(1);
        if (bid128_quiet_unordered(a, b, &status_) != 0) {
            status_ |= FloatPolicy::unpack(operation_.aux).signalingCompare != 0 ? BID_INVALID_EXCEPTION : 0;
            return Order::Unordered;
        }
        if (bid128_quiet_equal(a, b, &status_) != 0) {
            return Order::Equal;
        }
        return bid128_quiet_less(a, b, &status_) != 0 ? Order::Less : Order::Greater;
    }

    // An i128 has more digits than a d128, so it is the sum of two exact parts, rounded once.
    u128 fromInteger(bool negative, u128 magnitude) {
        constexpr unsigned kLowDigits = 19;
        constexpr u64 kSplit = 10'000'000'000'000'000'000U;
        const BID_UINT128 high = encode(negative, magnitude / kSplit, kLowDigits);
        const BID_UINT128 low = encode(negative, magnitude % kSplit, 0);
        return jammed(operation_.type == D64 ? bid64qq_add(high, low, mode_, &status_)
                                             : bitsOf(bid128_add(high, low, mode_, &status_)));
    }

    // The library's own conversions stop at 64 bits, and do not saturate.
    u128 toInteger(bool isSigned) {
        const BID_UINT128 integral = bid128_round_integral_exact(widened(0), mode_, &status_);
        if (bid128_isNaN(integral) != 0) {
            status_ = BID_INVALID_EXCEPTION;
            return 0;
        }
        const u128 bits = bitsOf(integral);
        const bool negative = (bits >> kSignShift) != 0;
        const u128 allOnes = ~u128{0} >> (128 - operation_.type.bits());
        const u128 limit = isSigned ? allOnes / 2 + (negative ? 1 : 0) : (negative ? 0 : allOnes);

        u128 magnitude = jammed(bits & ((u128{1} << kExponentShift) - 1));
        bool overflows = bid128_isInf(integral) != 0;
        for (u64 exponent = bitField(bits >> kExponentShift, 0, kExponentBits);
             exponent > kBias && magnitude != 0 && !overflows; --exponent) {
            overflows = __builtin_mul_overflow(magnitude, 10U, &magnitude);
        }
        if (overflows || magnitude > limit) {
            status_ = BID_INVALID_EXCEPTION;
            magnitude = limit;
        }
        return negative ? 0 - magnitude : magnitude;
    }

    const Operation& operation_;
    const Operands& operands_;
    Type source_;
    bool toOdd_;
    _IDEC_round mode_;
    _IDEC_flags status_ = 0;
};

}  // namespace

u128 evaluateDecimal(const Operation& operation, const Operands& operands, Rounding rounding,
                     u32& floatFlags) {
    // The library may raise the host's inexact flag, which the JIT would take for the guest's.
    std::fenv_t host;
    std::fegetenv(&host);
    Decimal decimal{operation, operands, rounding};
    const u128 result = decimal.compute();
    std::fesetenv(&host);
    floatFlags |= decimal.flags();
    return result;
}

}  // namespace glassbox::ir
