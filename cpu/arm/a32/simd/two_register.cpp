// Arm ARM F4.1: Advanced SIMD two registers misc.
#include "cpu/arm/a32/simd/instruction.h"
#include "cpu/arm/a32/simd/tables.h"
#include "cpu/arm/neon/floating.h"
#include "cpu/arm/neon/integer.h"
#include "cpu/arm/neon/permute.h"

namespace glassbox::arm::a32 {
namespace {

using namespace neon;

constexpr Encoding kMisc{"111100111 x 11 size:2 opc1:2 vd:4 0 opc2:4 q:1 x 0 vm:4"};
constexpr Encoding kSigned{"111100111 x 11 size:2 opc1:2 vd:4 0 opc2:3 u:1 q:1 x 0 vm:4"};
// The size is that of the narrow lanes.
constexpr Encoding kNarrow{"111100111 x 11 size:2 10 xxxx 0 opc2:4 u:1 x 0 xxx0"};
constexpr Encoding kLong{"111100111 x 11 size:2 10 xxx0 0 opc2:4 0 x 0 xxxx"};

constexpr Type kFourHalves = ir::floatType(16, 4);

void withZero(Instruction& s, LaneFunction function) {
    const Value m = s.m();
    s.write(function(s, m, s.zeroLike(m)));
}

void pairsLong(Instruction& s, LaneFunction accumulate) { s.write(addPairsLong(s, s.m()), accumulate); }

Value other(Lanes&, Value x, Value y, unsigned part) { return part == 0 ? y : x; }

// With one register for both, its value is UNKNOWN.
void permute(Instruction& s, Permutation permutation) {
    const Value d = s.d();
    const Value m = s.m();
    s.write(permutation(s, d, m, 0));
    s.writeTo(s.vm(), permutation(s, d, m, 1));
}

void narrowing(Instruction& s, LaneFunction function) { s.write(function(s, s.read(s.vm(), s.wideType()))); }
void shiftLeftLong(Instruction& s) { s.write(s.shl(s.extend(s.m()), s.lane().bits())); }

void convert(Instruction& s, bool toHalves) {
    const Value m = s.read(s.vm(), toHalves ? ir::F32x4 : kFourHalves);
    s.write(convertFloat(s, toHalves ? kFourHalves : ir::F32x4, m, Rounding::NearestEven));
}

void toInteger(Instruction& s, Rounding rounding) {
    s.write(floatToFixed(s, maskType(s.type()), s.m(), 0, rounding));
}

void fromInteger(Instruction& s) {
    s.write(fixedToFloat(s, s.type(), s.read(s.vm(), maskType(s.type())), 0));
}

using enum Predicate;
using enum Rounding;
using ir::kEqual, ir::kGreater, ir::kLess;

// clang-format off
constexpr std::array kRows{
    simd<kMisc, kUpToWords, unary, reverseWithin<64>>("vrev64", "opc1=00 opc2=0000"),
    simd<kMisc, k8 | k16, unary, reverseWithin<32>>("vrev32", "opc1=00 opc2=0001"),
    simd<kMisc, k8, unary, reverseWithin<16>>("vrev16", "opc1=00 opc2=0010"),
    simd<kSigned, kUpToWords, pairsLong, replace>("vpaddl", "opc1=00 opc2=010"),
    simd<kMisc, kUpToWords, unary, leadingSignBits>("vcls", "opc1=00 opc2=1000"),
    simd<kMisc, kUpToWords, unary, Op::Clz>("vclz", "opc1=00 opc2=1001"),
    simd<kMisc, k8, unary, Op::Popcount>("vcnt", "opc1=00 opc2=1010"),
    simd<kMisc, k8, unary, Op::Not>("vmvn", "opc1=00 opc2=1011"),
    simd<kSigned, kUpToWords, pairsLong, Op::Add>("vpadal", "opc1=00 opc2=110"),
    simd<kMisc, kUpToWords, unary, signedSaturatingAbs>("vqabs", "opc1=00 opc2=1110"),
    simd<kMisc, kUpToWords, unary, signedSaturatingNegate>("vqneg", "opc1=00 opc2=1111"),

    simd<kMisc, kUpToWords, withZero, compare<Sgt>>("vcgt.s (zero)", "opc1=01 opc2=0000"),
    simd<kMisc, kUpToWords, withZero, compare<Sge>>("vcge.s (zero)", "opc1=01 opc2=0001"),
    simd<kMisc, kUpToWords, withZero, compare<Eq>>("vceq.i (zero)", "opc1=01 opc2=0010"),
    simd<kMisc, kUpToWords, withZero, compare<Sle>>("vcle.s (zero)", "opc1=01 opc2=0011"),
    simd<kMisc, kUpToWords, withZero, compare<Slt>>("vclt.s (zero)", "opc1=01 opc2=0100"),
    simd<kMisc, kUpToWords, unary, Op::Abs>("vabs.s", "opc1=01 opc2=0110"),
    simd<kMisc, kUpToWords, unary, Op::Neg>("vneg.s", "opc1=01 opc2=0111"),
    simd<kMisc, kFloats, withZero, compareFloats<kGreater>>("vcgt.f (zero)", "opc1=01 opc2=1000"),
    simd<kMisc, kFloats, withZero, compareFloats<kGreater | kEqual>>("vcge.f (zero)", "opc1=01 opc2=1001"),
    simd<kMisc, kFloats, withZero, compareFloats<kEqual>>("vceq.f (zero)", "opc1=01 opc2=1010"),
    simd<kMisc, kFloats, withZero, compareFloats<kLess | kEqual>>("vcle.f (zero)", "opc1=01 opc2=1011"),
    simd<kMisc, kFloats, withZero, compareFloats<kLess>>("vclt.f (zero)", "opc1=01 opc2=1100"),
    simd<kMisc, kFloats, unary, Op::FAbs>("vabs.f", "opc1=01 opc2=1110"),
    simd<kMisc, kFloats, unary, Op::FNeg>("vneg.f", "opc1=01 opc2=1111"),

    simd<kMisc, k8, permute, other>("vswp", "opc1=10 opc2=0000"),
    simd<kMisc, kUpToWords, permute, transpose>("vtrn", "opc1=10 opc2=0001"),
    simd<kMisc, k8 | k16, permute, unzip>("vuzp", "opc1=10 opc2=0010 q=0"),
    simd<kMisc, kUpToWords, permute, unzip>("vuzp", "opc1=10 opc2=0010 q=1"),
    simd<kMisc, k8 | k16, permute, zip>("vzip", "opc1=10 opc2=0011 q=0"),
    simd<kMisc, kUpToWords, permute, zip>("vzip", "opc1=10 opc2=0011 q=1"),
    simd<kNarrow, kUpToWords, narrowing, truncatingNarrow>("vmovn", "opc2=0100 u=0"),
    simd<kNarrow, kUpToWords, narrowing, signedToUnsignedNarrow>("vqmovun", "opc2=0100 u=1"),
    simd<kNarrow, kUpToWords, narrowing, saturatingNarrow>("vqmovn", "opc2=0101"),
    simd<kLong, kUpToWords, shiftLeftLong>("vshll (by the lane)", "opc2=0110"),
    simd<kNarrow, k16, convert, true>("vcvt.f16.f32", "opc2=1100 u=0"),
    simd<kLong, k16, convert, false>("vcvt.f32.f16", "opc2=1110"),
    simd<kMisc, kNewFloats, unary, roundToIntegral<NearestEven>>("vrintn.f", "opc1=10 opc2=1000"),
    simd<kMisc, kNewFloats, unary, Op::FRoundExact>("vrintx.f", "opc1=10 opc2=1001"),
    simd<kMisc, kNewFloats, unary, roundToIntegral<NearestAway>>("vrinta.f", "opc1=10 opc2=1010"),
    simd<kMisc, kNewFloats, unary, roundToIntegral<TowardZero>>("vrintz.f", "opc1=10 opc2=1011"),
    simd<kMisc, kNewFloats, unary, roundToIntegral<Down>>("vrintm.f", "opc1=10 opc2=1101"),
    simd<kMisc, kNewFloats, unary, roundToIntegral<Up>>("vrintp.f", "opc1=10 opc2=1111"),

    simd<kSigned, kNewFloats, toInteger, NearestAway>("vcvta (vector)", "opc1=11 opc2=000"),
    simd<kSigned, kNewFloats, toInteger, NearestEven>("vcvtn (vector)", "opc1=11 opc2=001"),
    simd<kSigned, kNewFloats, toInteger, Up>("vcvtp (vector)", "opc1=11 opc2=010"),
    simd<kSigned, kNewFloats, toInteger, Down>("vcvtm (vector)", "opc1=11 opc2=011"),
    simd<kMisc, k32, unary, Op::URecipEstimate>("vrecpe.u", "opc1=11 opc2=1000"),
    simd<kMisc, k32, unary, Op::URSqrtEstimate>("vrsqrte.u", "opc1=11 opc2=1001"),
    simd<kMisc, kFloats, unary, Op::FRecipEstimate>("vrecpe.f", "opc1=11 opc2=1010"),
    simd<kMisc, kFloats, unary, Op::FRSqrtEstimate>("vrsqrte.f", "opc1=11 opc2=1011"),
    simd<kSigned, kFloats, fromInteger>("vcvt (vector, from integer)", "opc1=11 opc2=110"),
    simd<kSigned, kFloats, toInteger, TowardZero>("vcvt (vector, to integer)", "opc1=11 opc2=111"),
};
// clang-format on
static_assert(noOverlaps(kRows));

}  // namespace

Rows simdTwoRegisterRows() { return kRows; }

}  // namespace glassbox::arm::a32
