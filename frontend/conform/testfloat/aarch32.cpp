// TestFloat's functions as VFP instructions. The operands are in d0 to d2, and the result in d2, or r0.

#include <bit>

#include "frontend/conform/testfloat/function.h"

namespace glassbox::conform::testfloat {
namespace {

using enum Operation;
using Words = std::vector<u32>;

// With a clear D, N or M bit, a field's number is that of a D register, and of the S register at its start.
constexpr u32 kIntoD2 = 2 << 12, kWithD1 = 1;

u32 sizeField(const Format& format) { return (std::countr_zero(format.bits) - 3) << 8; }

// In the encodings that A32 and Thumb share.
std::optional<u32> conversion(const Function& f) {
    constexpr u32 kFromInteger = 0xeeb80840, kToInteger = 0xeebc0840, kToIntegerAway = 0xfebc0840,
                  kFromHalf = 0xeeb20840, kToHalf = 0xeeb30840, kOtherPrecision = 0xeeb708c0;
    constexpr u32 kSigned = 1 << 7, kToSigned = 1 << 16;
    const bool isCommon = f.rounding < Rounding::NearestAway;
    if (const Format& integer = f.from.isFloat() ? f.to : f.from; !integer.isFloat() && integer.bits != 32) {
        return std::nullopt;
    }
    if (!f.to.isFloat() && f.rounding == Rounding::NearestAway) {
        return kToIntegerAway | sizeField(f.from) | (f.to.isUnsigned() ? 0 : kSigned);
    }
    if (!isCommon && !(f.from.isFloat() && f.to.bits > f.from.bits && f.to.isFloat())) {
        return std::nullopt;
    }
    if (!f.from.isFloat()) {
        return kFromInteger | sizeField(f.to) | (f.from.isUnsigned() ? 0 : kSigned);
    }
    if (!f.to.isFloat()) {
        return kToInteger | sizeField(f.from) | (f.to.isUnsigned() ? 0 : kToSigned);
    }
    if (f.from.bits == 16) {
        return kFromHalf | sizeField(f.to);
    }
    return (f.to.bits == 16 ? kToHalf : kOtherPrecision) | sizeField(f.from);
}

std::optional<u32> arithmetic(const Function& f) {
    constexpr u32 kVadd = 0xee300800, kVsub = 0xee300840, kVmul = 0xee200800, kVdiv = 0xee800800,
                  kVfma = 0xeea00800, kVsqrt = 0xeeb108c0, kVrintx = 0xeeb70840, kVrinta = 0xfeb80840;
    const u32 size = sizeField(f.from);
    if (f.rounding >= Rounding::NearestAway) {
        return f.roundsQuietlyOnArm() ? std::optional{kVrinta | size} : std::nullopt;
    }
    switch (f.operation) {
        case Add: return kVadd | size | kWithD1;
        case Sub: return kVsub | size | kWithD1;
        case Mul: return kVmul | size | kWithD1;
        case Div: return kVdiv | size | kWithD1;
        case MulAdd: return kVfma | size | kWithD1;
        case Sqrt: return kVsqrt | size;
        case RoundToInt: return kVrintx | size;
        default: return std::nullopt;
    }
}

Words comparison(const Function& f, bool isThumb) {
    constexpr u32 kVcmp = 0xeeb40840, kVcmpe = 0xeeb408c0, kVmrsFlags = 0xeef1fa10;
    constexpr u32 kMoveOne = 0x03a00001, kItAndMoveOne = 0xbf082001;
    constexpr u32 kEq = 0b0000, kMi = 0b0100, kLs = 0b1001;
    const u32 condition = f.operation == Equal ? kEq : (f.operation == Less ? kMi : kLs);
    return {(f.signals ? kVcmpe : kVcmp) | sizeField(f.from) | kWithD1, kVmrsFlags,
            isThumb ? kItAndMoveOne | condition << 20 : kMoveOne | condition << 28};
}

Words instructions(const Function& f, bool isThumb) {
    if (f.from.bits > 64 || f.to.bits > 64) {
        return {};
    }
    if (f.compares()) {
        return comparison(f, isThumb);
    }
    const std::optional<u32> word = f.operation == Convert ? conversion(f) : arithmetic(f);
    return word ? Words{*word | kIntoD2} : Words{};
}

}  // namespace

bool buildForAarch32(Test& test, const Function& function, const Line& line) {
    const bool isThumb = test.isa == "t32";
    for (const u32 word : instructions(function, isThumb)) {
        const auto bytes = std::bit_cast<std::array<u8, 4>>(isThumb ? std::rotr(word, 16) : word);
        test.code.insert(test.code.end(), bytes.begin(), bytes.end());
    }
    test.initial.registers.push_back(armControlRegister("fpscr", function));
    for (unsigned index = 0; index < function.operands; ++index) {
        test.initial.registers.push_back({"d" + std::to_string(index), line.operands[index]});
    }
    test.expected.registers = {{function.compares() ? "r0" : "d2", line.result, line.resultMask},
                               armStatusRegister("fpscr", function, line)};
    return !test.code.empty();
}

}  // namespace glassbox::conform::testfloat
