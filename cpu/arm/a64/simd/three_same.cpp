// Arm ARM C4.1: Advanced SIMD three same, vector and scalar.
#include "cpu/arm/a64/simd/instruction.h"
#include "cpu/arm/a64/simd/tables.h"
#include "cpu/arm/neon/floating.h"
#include "cpu/arm/neon/integer.h"
#include "cpu/arm/neon/shift.h"

namespace glassbox::arm::a64 {
namespace {

using namespace neon;

constexpr Encoding kSame{"0 x u:1 x 1110 size:2 1 rm:5 opcode:5 1 xxxxx xxxxx"};
// The bitwise instructions keep their opcode where the others have a size.
constexpr Forms kBitwise = kVectors | k1D;

void accumulating(Simd& s, Fields<kSame> f, LaneFunction function, LaneFunction accumulate) {
    const Value n = s.n();
    s.write(function(s, n, s.read(f["rm"])), accumulate);
}

void plain(Simd& s, Fields<kSame> f, LaneFunction function) { accumulating(s, f, function, replace); }

void onPairs(Simd& s, Fields<kSame> f, LaneFunction function) {
    const Value n = s.n();
    s.write(pairwise(s, function, n, f["rm"] == s.rn() ? n : s.read(f["rm"])));
}

void bitwise(Simd& s, Fields<kSame> f, LaneFunction function) {
    const Value n = s.readBytes(s.rn());
    s.write(function(s, n, s.readBytes(f["rm"])));
}

void move(Simd& s, Fields<kSame> f) {
    return f["rm"] == s.rn() ? s.write(s.readBytes(s.rn())) : bitwise(s, f, Op::Or);
}

// BSL, BIT and BIF.
void bitSelect(Simd& s, Fields<kSame> f) {
    const Value d = s.readBytes(s.rd());
    const Value n = s.readBytes(s.rn());
    s.write(selectBits(s, f["size"], d, n, s.readBytes(f["rm"])));
}

void shiftByRegister(Simd& s, Fields<kSame> f) {
    const Value n = s.n();
    s.write(shiftByLanes(s, n, s.read(f["rm"]), bitSet(f["opcode"], 1), bitSet(f["opcode"], 0)));
}

void fusedMultiplyAdd(Simd& s, Fields<kSame> f) { s.multiplyIntoD(s.read(f["rm"]), bitSet(f["size"], 1)); }

using enum Predicate;
using ir::kEqual, ir::kGreater;

// A name that begins with s covers its unsigned twin, unless the row fixes U.
// clang-format off
constexpr std::array kTable{
    simd<kSame, kUpToWords, plain, halvingAdd>("shadd", "opcode=00000"),
    simd<kSame, kAllForms, plain, saturatingAdd>("sqadd", "opcode=00001"),
    simd<kSame, kUpToWords, plain, roundingHalvingAdd>("srhadd", "opcode=00010"),
    simd<kSame, kBitwise, bitwise, Op::And>("and", "u=0 size=00 opcode=00011"),
    simd<kSame, kBitwise, bitwise, andNot>("bic", "u=0 size=01 opcode=00011"),
    simd<kSame, kBitwise, move>("orr", "u=0 size=10 opcode=00011"),
    simd<kSame, kBitwise, bitwise, orNot>("orn", "u=0 size=11 opcode=00011"),
    simd<kSame, kBitwise, bitwise, Op::Xor>("eor", "u=1 size=00 opcode=00011"),
    simd<kSame, kBitwise, bitSelect>("bsl", "u=1 size!=00 opcode=00011"),
    simd<kSame, kUpToWords, plain, halvingSubtract>("shsub", "opcode=00100"),
    simd<kSame, kAllForms, plain, saturatingSubtract>("sqsub", "opcode=00101"),
    simd<kSame, kVectors | kD, plain, compare<Sgt>>("cmgt", "u=0 opcode=00110"),
    simd<kSame, kVectors | kD, plain, compare<Ugt>>("cmhi", "u=1 opcode=00110"),
    simd<kSame, kVectors | kD, plain, compare<Sge>>("cmge", "u=0 opcode=00111"),
    simd<kSame, kVectors | kD, plain, compare<Uge>>("cmhs", "u=1 opcode=00111"),
    simd<kSame, kVectors | kD, shiftByRegister>("sshl", "opcode=01000"),
    simd<kSame, kAllForms, shiftByRegister>("sqshl", "opcode=01001"),
    simd<kSame, kVectors | kD, shiftByRegister>("srshl", "opcode=01010"),
    simd<kSame, kAllForms, shiftByRegister>("sqrshl", "opcode=01011"),
    simd<kSame, kUpToWords, plain, Op::SMax>("smax", "u=0 opcode=01100"),
    simd<kSame, kUpToWords, plain, Op::UMax>("umax", "u=1 opcode=01100"),
    simd<kSame, kUpToWords, plain, Op::SMin>("smin", "u=0 opcode=01101"),
    simd<kSame, kUpToWords, plain, Op::UMin>("umin", "u=1 opcode=01101"),
    simd<kSame, kUpToWords, plain, absoluteDifference>("sabd", "opcode=01110"),
    simd<kSame, kUpToWords, accumulating, absoluteDifference, Op::Add>("saba", "opcode=01111"),
    simd<kSame, kVectors | kD, plain, Op::Add>("add", "u=0 opcode=10000"),
    simd<kSame, kVectors | kD, plain, Op::Sub>("sub", "u=1 opcode=10000"),
    simd<kSame, kVectors | kD, plain, testBits>("cmtst", "u=0 opcode=10001"),
    simd<kSame, kVectors | kD, plain, compare<Eq>>("cmeq", "u=1 opcode=10001"),
    simd<kSame, kUpToWords, accumulating, Op::Mul, Op::Add>("mla", "u=0 opcode=10010"),
    simd<kSame, kUpToWords, accumulating, Op::Mul, Op::Sub>("mls", "u=1 opcode=10010"),
    simd<kSame, kUpToWords, plain, Op::Mul>("mul", "u=0 opcode=10011"),
    simd<kSame, kBytes, plain, Op::ClMul>("pmul", "u=1 opcode=10011"),
    simd<kSame, kUpToWords, onPairs, Op::SMax>("smaxp", "u=0 opcode=10100"),
    simd<kSame, kUpToWords, onPairs, Op::UMax>("umaxp", "u=1 opcode=10100"),
    simd<kSame, kUpToWords, onPairs, Op::SMin>("sminp", "u=0 opcode=10101"),
    simd<kSame, kUpToWords, onPairs, Op::UMin>("uminp", "u=1 opcode=10101"),
    simd<kSame, kFractions, plain, fractionProduct>("sqdmulh", "u=0 opcode=10110"),
    simd<kSame, kFractions, plain, roundedFractionProduct>("sqrdmulh", "u=1 opcode=10110"),
    simd<kSame, kVectors, onPairs, Op::Add>("addp", "u=0 opcode=10111"),

    simd<kSame, kFloatVectors, plain, Op::FMaxNum>("fmaxnm", "u=0 size=0x opcode=11000"),
    simd<kSame, kFloatVectors, plain, Op::FMinNum>("fminnm", "u=0 size=1x opcode=11000"),
    simd<kSame, kFloatVectors, onPairs, Op::FMaxNum>("fmaxnmp", "u=1 size=0x opcode=11000"),
    simd<kSame, kFloatVectors, onPairs, Op::FMinNum>("fminnmp", "u=1 size=1x opcode=11000"),
    simd<kSame, kFloatVectors, fusedMultiplyAdd>("fmla", "u=0 size=0x opcode=11001"),
    simd<kSame, kFloatVectors, fusedMultiplyAdd>("fmls", "u=0 size=1x opcode=11001"),
    simd<kSame, kFloatVectors, plain, Op::FAdd>("fadd", "u=0 size=0x opcode=11010"),
    simd<kSame, kFloatVectors, plain, Op::FSub>("fsub", "u=0 size=1x opcode=11010"),
    simd<kSame, kFloatVectors, onPairs, Op::FAdd>("faddp", "u=1 size=0x opcode=11010"),
    simd<kSame, kFloats, plain, floatAbsoluteDifference>("fabd", "u=1 size=1x opcode=11010"),
    simd<kSame, kFloats, plain, multiplyExtended>("fmulx", "u=0 size=0x opcode=11011"),
    simd<kSame, kFloatVectors, plain, Op::FMul>("fmul", "u=1 size=0x opcode=11011"),
    simd<kSame, kFloats, plain, compareFloats<kEqual>>("fcmeq", "u=0 size=0x opcode=11100"),
    simd<kSame, kFloats, plain, compareFloats<kGreater | kEqual>>("fcmge", "u=1 size=0x opcode=11100"),
    simd<kSame, kFloats, plain, compareFloats<kGreater>>("fcmgt", "u=1 size=1x opcode=11100"),
    simd<kSame, kFloats, plain, compareMagnitudes<kGreater | kEqual>>("facge", "u=1 size=0x opcode=11101"),
    simd<kSame, kFloats, plain, compareMagnitudes<kGreater>>("facgt", "u=1 size=1x opcode=11101"),
    simd<kSame, kFloatVectors, plain, Op::FMax>("fmax", "u=0 size=0x opcode=11110"),
    simd<kSame, kFloatVectors, plain, Op::FMin>("fmin", "u=0 size=1x opcode=11110"),
    simd<kSame, kFloatVectors, onPairs, Op::FMax>("fmaxp", "u=1 size=0x opcode=11110"),
    simd<kSame, kFloatVectors, onPairs, Op::FMin>("fminp", "u=1 size=1x opcode=11110"),
    simd<kSame, kFloats, plain, reciprocalStep>("frecps", "u=0 size=0x opcode=11111"),
    simd<kSame, kFloats, plain, reciprocalRootStep>("frsqrts", "u=0 size=1x opcode=11111"),
    simd<kSame, kFloatVectors, plain, Op::FDiv>("fdiv", "u=1 size=0x opcode=11111"),
};
// clang-format on

}  // namespace

Rows simdThreeSameRows() { return decoderRows<kTable>(); }

}  // namespace glassbox::arm::a64
