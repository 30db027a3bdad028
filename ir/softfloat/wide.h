#pragma once

#include <bit>
#include <compare>

#include "ir/integers.h"

namespace glassbox::ir {

constexpr int bitLength(u128 value) {
    const auto high = static_cast<u64>(value >> 64);
    return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<u64>(value));
}

// Holds a product of f80 or f128 significands. It has just the operators that soft float uses.
class U256 {
public:
    constexpr U256(u128 low = 0, u128 high = 0) : high_(high), low_(low) {}
    constexpr explicit operator u128() const { return low_; }

    constexpr bool operator==(const U256&) const = default;
    constexpr std::strong_ordering operator<=>(const U256& other) const {
        return high_ != other.high_ ? high_ <=> other.high_ : low_ <=> other.low_;
    }
    friend constexpr int bitLength(const U256& value) {
        return value.high_ != 0 ? 128 + bitLength(value.high_) : bitLength(value.low_);
    }

    constexpr U256 operator|(const U256& other) const { return {low_ | other.low_, high_ | other.high_}; }
    constexpr U256 operator+(const U256& other) const {
        const u128 low = low_ + other.low_;
        return {low, high_ + other.high_ + (low < low_ ? 1 : 0)};
    }
    constexpr U256 operator-(const U256& other) const {
        return {low_ - other.low_, high_ - other.high_ - (low_ < other.low_ ? 1 : 0)};
    }
    constexpr U256 operator<<(int count) const {
        if (count >= 128) {
            return {0, low_ << (count - 128)};
        }
        return {low_ << count, high_ << count | low_ >> 1 >> (127 - count)};
    }
    constexpr U256 operator>>(int count) const {
        if (count >= 128) {
            return {high_ >> (count - 128)};
        }
        return {low_ >> count | high_ << 1 << (127 - count), high_ >> count};
    }
    constexpr U256 operator*(const U256& other) const {
        const u128 a0 = static_cast<u64>(low_), a1 = low_ >> 64;
        const u128 b0 = static_cast<u64>(other.low_), b1 = other.low_ >> 64;
        const U256 outer{a0 * b0, a1 * b1 + high_ * other.low_ + low_ * other.high_};
        return outer + ((U256{a0 * b1} + U256{a1 * b0}) << 64);
    }
    constexpr U256 operator/(const U256& divisor) const {
        U256 rest = *this;
        U256 quotient;
        for (int bit = bitLength(rest) - bitLength(divisor); bit >= 0; --bit) {
            if (const U256 part = divisor << bit; rest >= part) {
                rest = rest - part;
                quotient = quotient | U256{1} << bit;
            }
        }
        return quotient;
    }

private:
    u128 high_;
    u128 low_;
};

}  // namespace glassbox::ir
