#pragma once

#include <cstddef>
#include <cstdint>

namespace glassbox {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
__extension__ using u128 = unsigned __int128;
__extension__ using i128 = __int128;

// The lowest `count` bits set, for a count of 0 to 64.
constexpr u64 lowMask(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr u64 bitField(u64 value, unsigned lowest, unsigned count) {
    return (value >> lowest) & lowMask(count);
}

constexpr bool bitSet(u64 value, unsigned bit) { return ((value >> bit) & 1) != 0; }

// Reads the lowest `bits` bits, 1 to 64, as a two's complement number.
constexpr i64 signExtend(u64 value, unsigned bits) {
    return static_cast<i64>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace glassbox
