// TestFloat's functions as A64 instructions. The operands are in v0 to v2, or x0, and so is the result.

#include "frontend/conform/testfloat/function.h"

namespace glassbox::conform::testfloat {
namespace {

using enum Operation;
using Words = std::vector<u32>;

constexpr u32 kV1 = 1 << 16, kV2 = 2 << 10;

u32 typeField(const Format& format) { return format.bits == 16 ? 3 : format.bits / 64; }

// FPCR.RMode, and the rmode of FCVTNS and its kin.
u32 roundingField(Rounding rounding) {
    constexpr std::array<u32, 6> kFields{0, 2, 1, 3};
    return kFields[static_cast<u8>(rounding)];
}

Words conversion(const Function& f) {
    constexpr u32 kFcvt = 0x1e224000, kScvtf = 0x1e220000, kFcvtns = 0x1e200000, kFcvtas = 0x1e240000,
                  kFcvtxn = 0x7e616800;
    const Format& integer = f.from.isFloat() ? f.to : f.from;
    const u32 integerFields = (integer.bits == 64 ? 1U << 31 : 0) | (integer.isUnsigned() ? 1 << 16 : 0);
    const bool isCommon = f.rounding < Rounding::NearestAway;
    if (!f.from.isFloat()) {
        return isCommon ? Words{kScvtf | integerFields | typeField(f.to) << 22} : Words{};
    }
    const u32 type = typeField(f.from) << 22;
    if (!f.to.isFloat()) {
        return f.rounding == Rounding::Odd
                   ? Words{}
                   : Words{(isCommon ? kFcvtns | roundingField(f.rounding) << 19 : kFcvtas) | integerFields |
                           type};
    }
    if (isCommon || f.to.bits > f.from.bits) {
        return {kFcvt | type | typeField(f.to) << 15};
    }
    return f.rounding == Rounding::Odd && f.to.bits == 32 ? Words{kFcvtxn} : Words{};
}

Words instructions(const Function& f) {
    constexpr u32 kFmul = 0x1e200800, kFdiv = 0x1e201800, kFadd = 0x1e202800, kFsub = 0x1e203800,
                  kFsqrt = 0x1e21c000, kFmadd = 0x1f000000, kFrintx = 0x1e274000, kFrinta = 0x1e264000,
                  kFcmp = 0x1e202000, kFcmpe = 0x1e202010;
    constexpr u32 kCsetEq = 0x1a9f17e0, kCsetMi = 0x1a9f57e0, kCsetLs = 0x1a9f87e0;
    if (f.from.bits > 64 || f.to.bits > 64) {
        return {};
    }
    if (f.operation == Convert) {
        return conversion(f);
    }
    const u32 type = typeField(f.from) << 22;
    const u32 compare = (f.signals ? kFcmpe : kFcmp) | type | kV1;
    if (f.rounding >= Rounding::NearestAway) {
        return f.roundsQuietlyOnArm() ? Words{kFrinta | type} : Words{};
    }
    switch (f.operation) {
        case Add: return {kFadd | type | kV1};
        case Sub: return {kFsub | type | kV1};
        case Mul: return {kFmul | type | kV1};
        case Div: return {kFdiv | type | kV1};
        case Sqrt: return {kFsqrt | type};
        case MulAdd: return {kFmadd | type | kV1 | kV2};
        case RoundToInt: return {kFrintx | type};
        case Equal: return {compare, kCsetEq};
        case Less: return {compare, kCsetMi};
        case LessOrEqual: return {compare, kCsetLs};
        default: return {};
    }
}

}  // namespace

RegisterValue armControlRegister(std::string name, const Function& function) {
    constexpr unsigned kRoundingShift = 22;
    return {std::move(name), ir::Bits{roundingField(function.rounding) << kRoundingShift}};
}

RegisterValue armStatusRegister(std::string name, const Function& function, const Line& line) {
    return statusRegister(std::move(name), line.flags & ~(function.roundsQuietlyOnArm() ? Inexact : 0),
                          {4, 3, 2, 1, 0});
}

bool buildForA64(Test& test, const Function& function, const Line& line) {
    const Words words = instructions(function);
    const auto* bytes = reinterpret_cast<const u8*>(words.data());
    test.code.assign(bytes, bytes + words.size() * sizeof(u32));
    test.initial.registers.push_back(armControlRegister("fpcr", function));
    for (unsigned index = 0; index < function.operands; ++index) {
        test.initial.registers.push_back(
            {(function.from.isFloat() ? "v" : "x") + std::to_string(index), line.operands[index]});
    }
    test.expected.registers = {{function.to.isFloat() ? "v0" : "x0", line.result, line.resultMask},
                               armStatusRegister("fpsr", function, line)};
    return !words.empty();
}

}  // namespace glassbox::conform::testfloat
