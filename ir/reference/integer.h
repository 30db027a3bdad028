#pragma once

#include <algorithm>
#include <bit>

#include "ir/op.h"

namespace glassbox::ir {

constexpr u64 reverseBits(u64 value) {
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(value);
}

// The meaning of the ops from Add to SMax on one lane of at most 64 bits. Operands are zero-extended;
// the caller cuts the result to `bits`. It is inline so that a constant `op` leaves only its own line.
[[gnu::always_inline]] constexpr u64 integerLane(Op op, unsigned bits, u64 a, u64 b) {
    const i64 signedA = signExtend(a, bits);
    const i64 signedB = signExtend(b, bits);
    const unsigned count = b & (bits - 1);
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return a * b;
        case Op::UMulHigh: return static_cast<u64>(u128{a} * b >> bits);
        case Op::SMulHigh: return static_cast<u64>(i128{signedA} * signedB >> bits);
        case Op::UDiv: return b == 0 ? 0 : a / b;
        case Op::SDiv: return b == 0 ? 0 : (signedB == -1 ? 0 - a : static_cast<u64>(signedA / signedB));
        case Op::URem: return b == 0 ? a : a % b;
        case Op::SRem: return b == 0 ? a : (signedB == -1 ? 0 : static_cast<u64>(signedA % signedB));
        case Op::And: return a & b;
        case Op::Or: return a | b;
        case Op::Xor: return a ^ b;
        case Op::Not: return ~a;
        case Op::Neg: return 0 - a;
        case Op::Abs: return signedA < 0 ? 0 - a : a;
        case Op::Shl: return a << count;
        case Op::LShr: return a >> count;
        case Op::AShr: return static_cast<u64>(signedA >> count);
        case Op::RotR: return count == 0 ? a : a >> count | a << (bits - count);
        case Op::Clz: return std::countl_zero(a) - (64 - bits);
        case Op::Ctz: return a == 0 ? bits : std::countr_zero(a);
        case Op::Popcount: return std::popcount(a);
        case Op::ByteSwap: return bits < 8 ? a : __builtin_bswap64(a) >> (64 - bits);
        case Op::BitReverse: return reverseBits(a) >> (64 - bits);
        case Op::UMin: return std::min(a, b);
        case Op::UMax: return std::max(a, b);
        case Op::SMin: return signedA < signedB ? a : b;
        case Op::SMax: return signedA > signedB ? a : b;
        default: __builtin_unreachable();
    }
}

constexpr bool isPlainInteger(Op op) { return op >= Op::Add && op <= Op::SMax; }
constexpr Op plainInteger(unsigned index) { return static_cast<Op>(static_cast<unsigned>(Op::Add) + index); }
inline constexpr unsigned kPlainIntegerCount =
    static_cast<unsigned>(Op::SMax) - static_cast<unsigned>(Op::Add) + 1;

}  // namespace glassbox::ir
