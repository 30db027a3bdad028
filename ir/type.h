#pragma once

#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "ir/integers.h"

namespace glassbox::ir {

enum class Scalar : u8 {
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    I128,
    F16,
    F32,
    F64,
    F80,
    F128,
    D64,
    D128,
    Ptr,
    PtrPhys,
    PtrIo
};
enum class Category : u8 { Void, Int, Float, Decimal, Pointer };

struct ScalarInfo {
    std::string_view name;
    Category category;
    u8 bits;
};

inline constexpr std::array<ScalarInfo, 17> kScalars{{
    {"void", Category::Void, 0},
    {"i1", Category::Int, 1},
    {"i8", Category::Int, 8},
    {"i16", Category::Int, 16},
    {"i32", Category::Int, 32},
    {"i64", Category::Int, 64},
    {"i128", Category::Int, 128},
    {"f16", Category::Float, 16},
    {"f32", Category::Float, 32},
    {"f64", Category::Float, 64},
    {"f80", Category::Float, 80},
    {"f128", Category::Float, 128},
    {"d64", Category::Decimal, 64},
    {"d128", Category::Decimal, 128},
    {"ptr", Category::Pointer, 64},
    {"ptr.phys", Category::Pointer, 64},
    {"ptr.io", Category::Pointer, 16},
}};

// A scalar, or a vector of 64, 128 or 256 bits. A vector of one lane is that scalar.
class Type {
public:
    constexpr Type() = default;
    constexpr explicit Type(Scalar scalar, unsigned lanes = 1)
        : code_(static_cast<unsigned>(scalar) | std::countr_zero(lanes) << kLaneShift) {}

    constexpr Scalar scalar() const { return static_cast<Scalar>(code_ & lowMask(kLaneShift)); }
    constexpr Type lane() const { return Type{scalar()}; }
    constexpr unsigned lanes() const { return 1U << (code_ >> kLaneShift); }
    constexpr unsigned laneBits() const { return info().bits; }
    constexpr unsigned bits() const { return laneBits() << (code_ >> kLaneShift); }
    constexpr unsigned bytes() const { return (bits() + 7) / 8; }
    constexpr Type withLanes(unsigned count) const { return Type{scalar(), count}; }

    constexpr bool isVoid() const { return code_ == 0; }
    constexpr bool isVector() const { return (code_ >> kLaneShift) != 0; }
    // These five look at the lane, so they hold for vectors too.
    constexpr bool isInt() const { return info().category == Category::Int; }
    constexpr bool isFloat() const { return info().category == Category::Float; }
    constexpr bool isDecimal() const { return info().category == Category::Decimal; }
    constexpr bool isReal() const { return isFloat() || isDecimal(); }
    constexpr bool isPointer() const { return info().category == Category::Pointer; }
    // A scalar integer or pointer of at most 64 bits.
    constexpr bool isWord() const {
        return (code_ >= static_cast<u8>(Scalar::I1) && code_ <= static_cast<u8>(Scalar::I64)) ||
               (code_ >= static_cast<u8>(Scalar::Ptr) && code_ <= static_cast<u8>(Scalar::PtrIo));
    }

    // Not void, and if a vector, then one of 64, 128 or 256 bits with numeric lanes of 8 to 64.
    constexpr bool isValid() const {
        return !isVector() ? !isVoid()
                           : (isInt() || isFloat()) && laneBits() >= 8 && laneBits() <= 64 && bits() >= 64 &&
                                 bits() <= 256;
    }

    constexpr u8 code() const { return code_; }
    std::string name() const;
    constexpr bool operator==(const Type&) const = default;

private:
    static constexpr unsigned kLaneShift = 5;
    constexpr const ScalarInfo& info() const { return kScalars[static_cast<unsigned>(scalar())]; }

    u8 code_ = 0;
};

// Every valid type.
std::vector<Type> allTypes();

// `bits` is 1, 8, 16, 32, 64 or 128.
constexpr Type intType(unsigned bits, unsigned lanes = 1) {
    const int step = bits == 1 ? 0 : std::countr_zero(bits) - 2;
    return Type{static_cast<Scalar>(static_cast<int>(Scalar::I1) + step), lanes};
}

// `bits` is 16, 32 or 64.
constexpr Type floatType(unsigned bits, unsigned lanes = 1) {
    return Type{static_cast<Scalar>(static_cast<int>(Scalar::F16) + std::countr_zero(bits) - 4), lanes};
}

// Integer lanes of the same number and width. There are none for f80.
constexpr Type maskType(Type type) { return intType(type.laneBits(), type.lanes()); }

inline constexpr Type Void{}, I1{Scalar::I1}, I8{Scalar::I8}, I16{Scalar::I16}, I32{Scalar::I32},
    I64{Scalar::I64}, I128{Scalar::I128};
inline constexpr Type F16{Scalar::F16}, F32{Scalar::F32}, F64{Scalar::F64}, F80{Scalar::F80},
    F128{Scalar::F128}, D64{Scalar::D64}, D128{Scalar::D128};
inline constexpr Type Ptr{Scalar::Ptr}, PtrPhys{Scalar::PtrPhys}, PtrIo{Scalar::PtrIo};
inline constexpr Type I8x16 = intType(8, 16), I16x8 = intType(16, 8), I32x4 = intType(32, 4),
                      I64x2 = intType(64, 2), F32x4 = floatType(32, 4), F64x2 = floatType(64, 2);

}  // namespace glassbox::ir
