#pragma once

#include <algorithm>
#include <bit>

#include "ir/op.h"

namespace glassbox::ir {

namespace plain_integer {

// What C++20 has no operator for, at both widths.
constexpr u64 low(u128 value) { return static_cast<u64>(value); }
constexpr u64 high(u128 value) { return static_cast<u64>(value >> 64); }

constexpr u64 highProduct(u64 a, u64 b, unsigned bits) { return low(u128{a} * b >> bits); }
constexpr u64 highProduct(i64 a, i64 b, unsigned bits) { return low(i128{a} * b >> bits); }
constexpr u128 highProduct(u128 a, u128 b, unsigned /*bits*/) {
    const u128 middle = u128{high(a)} * low(b) + high(u128{low(a)} * low(b));
    return u128{high(a)} * high(b) + high(middle) + high(u128{low(a)} * high(b) + low(middle));
}
constexpr u128 highProduct(i128 a, i128 b, unsigned bits) {
    return highProduct(static_cast<u128>(a), static_cast<u128>(b), bits) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

constexpr int leadingZeros(u64 a) { return std::countl_zero(a); }
constexpr int leadingZeros(u128 a) {
    return high(a) != 0 ? leadingZeros(high(a)) : 64 + leadingZeros(low(a));
}
constexpr int trailingZeros(u64 a) { return std::countr_zero(a); }
constexpr int trailingZeros(u128 a) {
    return low(a) != 0 ? trailingZeros(low(a)) : 64 + trailingZeros(high(a));
}
constexpr int countOnes(u64 a) { return std::popcount(a); }
constexpr int countOnes(u128 a) { return countOnes(low(a)) + countOnes(high(a)); }

constexpr u64 reverseBytes(u64 a) { return __builtin_bswap64(a); }
constexpr u128 reverseBytes(u128 a) { return u128{reverseBytes(low(a))} << 64 | reverseBytes(high(a)); }
constexpr u64 reverseBits(u64 a) {
    a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
    a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
    a = (a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f);
    return reverseBytes(a);
}
constexpr u128 reverseBits(u128 a) { return u128{reverseBits(low(a))} << 64 | reverseBits(high(a)); }

// The meaning of the ops from Add to SMax. Operands are zero-extended; the caller cuts the result to `bits`.
// It is inline so that a constant `op` leaves only its own line.
template <typename Unsigned, typename Signed>
[[gnu::always_inline]] constexpr Unsigned compute(Op op, unsigned bits, Unsigned a, Unsigned b) {
    const unsigned spare = 8 * sizeof(Unsigned) - bits;
    const Signed signedA = static_cast<Signed>(a << spare) >> spare;
    const Signed signedB = static_cast<Signed>(b << spare) >> spare;
    const unsigned count = b & (bits - 1);
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return a * b;
        case Op::UMulHigh: return highProduct(a, b, bits);
        case Op::SMulHigh: return highProduct(signedA, signedB, bits);
        case Op::UDiv: return b == 0 ? 0 : a / b;
        case Op::SDiv: return b == 0 ? 0 : (signedB == -1 ? 0 - a : static_cast<Unsigned>(signedA / signedB));
        case Op::URem: return b == 0 ? a : a % b;
        case Op::SRem: return b == 0 ? a : (signedB == -1 ? 0 : static_cast<Unsigned>(signedA % signedB));
        case Op::And: return a & b;
        case Op::Or: return a | b;
        case Op::Xor: return a ^ b;
        case Op::Not: return ~a;
        case Op::Neg: return 0 - a;
        case Op::Abs: return signedA < 0 ? 0 - a : a;
        case Op::Shl: return a << count;
        case Op::LShr: return a >> count;
        case Op::AShr: return static_cast<Unsigned>(signedA >> count);
        case Op::RotR: return count == 0 ? a : a >> count | a << (bits - count);
        case Op::Clz: return leadingZeros(a) - spare;
        case Op::Ctz: return a == 0 ? bits : trailingZeros(a);
        case Op::Popcount: return countOnes(a);
        case Op::ByteSwap: return bits < 8 ? a : reverseBytes(a) >> spare;
        case Op::BitReverse: return reverseBits(a) >> spare;
        case Op::UMin: return std::min(a, b);
        case Op::UMax: return std::max(a, b);
        case Op::SMin: return signedA < signedB ? a : b;
        case Op::SMax: return signedA > signedB ? a : b;
        default: __builtin_unreachable();
    }
}

}  // namespace plain_integer

// On one lane of at most 64 bits.
[[gnu::always_inline]] constexpr u64 integerLane(Op op, unsigned bits, u64 a, u64 b) {
    return plain_integer::compute<u64, i64>(op, bits, a, b);
}

constexpr bool isPlainInteger(Op op) { return op >= Op::Add && op <= Op::SMax; }
constexpr Op plainInteger(unsigned index) { return static_cast<Op>(static_cast<unsigned>(Op::Add) + index); }
inline constexpr unsigned kPlainIntegerCount =
    static_cast<unsigned>(Op::SMax) - static_cast<unsigned>(Op::Add) + 1;

}  // namespace glassbox::ir
