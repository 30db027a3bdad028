// TestFloat's functions as x86 instructions: the x87's for extF80, and otherwise SSE's, FMA's and F16C's.

#include "devices/boards/bare.h"
#include "frontend/conform/testfloat/function.h"

namespace glassbox::conform::testfloat {
namespace {

using enum Operation;
using Code = std::vector<u8>;

constexpr std::array<unsigned, 5> kFlagBits{5, 4, 3, 2, 0};  // In both MXCSR and FSW.

Code operator+(Code first, const Code& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

// The operands are in xmm0 to xmm2, or rax, and so is the result.
Code sseConversion(const Function& f, bool is64Bit) {
    if (f.from.bits == 16 || f.to.bits == 16) {
        const Code vcvtph2ps{0xc4, 0xe2, 0x79, 0x13, 0xc0}, vcvtps2ph{0xc4, 0xe3, 0x79, 0x1d, 0xc0, 0x04};
        return f.to.name == "f32" ? vcvtph2ps : (f.from.name == "f32" ? vcvtps2ph : Code{});
    }
    const Code prefix{static_cast<u8>((f.from.isFloat() ? f.from : f.to).bits == 32 ? 0xf3 : 0xf2)};
    if (f.from.isFloat() && f.to.isFloat()) {
        return prefix + Code{0x0f, 0x5a, 0xc0};  // cvtss2sd
    }
    const bool isWide = (f.from.isFloat() ? f.to : f.from).bits == 64;
    const u8 opcode = f.from.isFloat() ? 0x2d : 0x2a;  // cvtss2si, cvtsi2ss
    return isWide && !is64Bit ? Code{} : prefix + (isWide ? Code{0x48} : Code{}) + Code{0x0f, opcode, 0xc0};
}

Code sseCode(const Function& f, bool is64Bit) {
    if (f.operation == Convert) {
        return sseConversion(f, is64Bit);
    }
    if (f.from.bits == 16) {
        return {};
    }
    const auto bySize = [&](u8 ofSingle, u8 ofDouble) { return f.from.bits == 32 ? ofSingle : ofDouble; };
    const auto scalar = [&](u8 opcode) {
        return Code{bySize(0xf3, 0xf2), 0x0f, opcode, static_cast<u8>(0xbf + f.operands)};
    };
    // Only VEX has the predicates that signal the other way round.
    const auto compare = [&](u8 predicate, bool signals) {
        return signals == f.signals
                   ? scalar(0xc2) + Code{predicate}
                   : Code{0xc5, bySize(0xfa, 0xfb), 0xc2, 0xc1, static_cast<u8>(0x10 + predicate)};
    };
    switch (f.operation) {
        case Add: return scalar(0x58);
        case Sub: return scalar(0x5c);
        case Mul: return scalar(0x59);
        case Div: return scalar(0x5e);
        case Sqrt: return scalar(0x51);
        case MulAdd: return {0xc4, 0xe2, bySize(0x71, 0xf1), 0xa9, 0xc2};  // vfmadd213ss
        case RoundToInt: return {0x66, 0x0f, 0x3a, bySize(0x0a, 0x0b), 0xc0, 0x04};
        case Equal: return compare(0, false);
        case Less: return compare(1, true);
        case LessOrEqual: return compare(2, true);
        default: return {};
    }
}

void buildWithSse(Test& test, const Function& f, const Line& line) {
    constexpr u32 kAllMasked = 0x1f80, kRoundingShift = 13;
    test.code = sseCode(f, test.isa == "x86-64");
    test.initial.registers.push_back(
        {"mxcsr", ir::Bits{kAllMasked | static_cast<u32>(f.rounding) << kRoundingShift}});
    for (unsigned index = 0; index < f.operands; ++index) {
        test.initial.registers.push_back(
            {f.from.isFloat() ? "xmm" + std::to_string(index) : "rax", line.operands[index]});
    }
    const ir::Bits result = f.compares() ? ir::Bits{line.result.low() * lowMask(f.from.bits)} : line.result;
    const ir::Bits lane{lowMask(f.compares() ? f.from.bits : f.to.bits)};
    test.expected.registers = {
        {f.to.isFloat() || f.compares() ? "xmm0" : "rax", result, line.resultMask.value_or(lane)},
        statusRegister("mxcsr", line.flags & ~(line.multipliesZeroByInfinityOntoQuietNan ? Invalid : 0),
                       kFlagBits)};
}

// The x87's operands and its result lie in slots of memory from rdi.
constexpr u8 kSlotBytes = 16, kResultSlot = 2;

// FLD and FILD, or FSTP and FISTP.
Code transfer(const Format& format, bool stores, u8 slot) {
    constexpr u8 kRdiAndByte = 0x47;
    const bool isLargest = format.bits == (format.isFloat() ? 80 : 64);
    const u8 opcode =
        format.isFloat() ? (isLargest ? 0xdb : (format.bits == 32 ? 0xd9 : 0xdd)) : (isLargest ? 0xdf : 0xdb);
    const unsigned reg = isLargest ? (stores ? 7 : 5) : (stores ? 3 : 0);
    return {opcode, static_cast<u8>(kRdiAndByte | reg << 3), static_cast<u8>(slot * kSlotBytes)};
}

Code x87Code(const Function& f) {
    const Code first = transfer(f.from, false, 0), second = transfer(f.from, false, 1);
    const Code store = transfer(f.to, true, kResultSlot);
    const Code compare =
        first + second + Code{0xdb, static_cast<u8>(f.signals ? 0xf1 : 0xe9)};  // fcomi, fucomi
    switch (f.operation) {
        case Add: return second + first + Code{0xd8, 0xc1} + store;
        case Sub: return second + first + Code{0xd8, 0xe1} + store;
        case Mul: return second + first + Code{0xd8, 0xc9} + store;
        case Div: return second + first + Code{0xd8, 0xf1} + store;
        case Rem:
            return second + first + Code{0xd9, 0xf5, 0xdf, 0xe0, 0x9e, 0x7a, 0xf9} +
                   store;  // fprem1 until done
        case Sqrt: return first + Code{0xd9, 0xfa} + store;
        case RoundToInt: return first + Code{0xd9, 0xfc} + store;
        case Convert: return f.from.bits == 16 || f.to.bits == 16 ? Code{} : first + store;
        case Equal: return compare + Code{0x7a, 0x03, 0x0f, 0x94, 0xc0};  // jp over sete al
        case Less: return compare + Code{0x0f, 0x97, 0xc0};               // seta al
        case LessOrEqual: return compare + Code{0x0f, 0x93, 0xc0};        // setae al
        default: return {};
    }
}

void buildWithX87(Test& test, const Function& f, const Line& line) {
    constexpr u64 kSlots = devices::BareBoard::kRamBase + devices::BareBoard::kRamBytes / 2;
    constexpr u32 kAllMasked = 0x7f, kPrecisionShift = 8, kRoundingShift = 10;
    const auto inSlot = [&](unsigned slot, const ir::Bits& value, const Format& format) {
        const auto* bytes = reinterpret_cast<const u8*>(value.words.data());
        return RamValue{kSlots + slot * kSlotBytes, {bytes, bytes + format.bits / 8}};
    };
    const u32 precision = f.precision == 32 ? 0 : (f.precision == 64 ? 2 : 3);
    test.code = x87Code(f);
    test.initial.registers = {{"rdi", ir::Bits{kSlots}},
                              {"fcw", ir::Bits{kAllMasked | precision << kPrecisionShift |
                                               static_cast<u32>(f.rounding) << kRoundingShift}}};
    for (unsigned index = 0; index < f.operands; ++index) {
        test.initial.ram.push_back(inSlot(index, line.operands[index], f.from));
    }
    test.expected.registers = {statusRegister("fsw", line.flags, kFlagBits)};
    if (f.compares()) {
        test.expected.registers.push_back({"rax", line.result});
    } else {
        test.expected.ram = {inSlot(kResultSlot, line.result, f.to)};
    }
}

}  // namespace

bool buildForX86(Test& test, const Function& f, const Line& line) {
    // Unsigned conversions came with AVX-512.
    if (f.rounding >= Rounding::NearestAway || f.from.isUnsigned() || f.to.isUnsigned() || f.from.bits > 80 ||
        f.to.bits > 80) {
        return false;
    }
    (f.from.bits == 80 || f.to.bits == 80 ? buildWithX87 : buildWithSse)(test, f, line);
    return !test.code.empty();
}

}  // namespace glassbox::conform::testfloat
