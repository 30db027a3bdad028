// Arm ARM F4.1: Advanced SIMD three registers of the same length.
#include "cpu/arm/a32/simd/instruction.h"
#include "cpu/arm/a32/simd/tables.h"
#include "cpu/arm/neon/floating.h"
#include "cpu/arm/neon/integer.h"
#include "cpu/arm/neon/shift.h"

namespace glassbox::arm::a32 {
namespace {

using namespace neon;

constexpr Encoding kSame{"1111001 u:1 0 x size:2 vn:4 vd:4 opc:4 x q:1 x o1:1 vm:4"};
constexpr Encoding kBitwise{"1111001 u:1 0 x op:2 vn:4 vd:4 0001 x q:1 x 1 vm:4"};
constexpr Encoding kSameFloat{"1111001 u:1 0 x op:1 half:1 vn:4 vd:4 opc:4 x q:1 x o1:1 vm:4"};

void onPairs(Instruction& s, LaneFunction function) {
    const Value n = s.n();
    s.write(pairwise(s, function, n, s.m()));
}

// VORR, which is VMOV if its operands are the same.
void move(Instruction& s) {
    if (s.vn() == s.vm()) {
        s.write(s.m());
    } else {
        binary(s, Op::Or);
    }
}

// VBSL, VBIT and VBIF.
void bitSelect(Instruction& s, Fields<kBitwise> f) {
    const Value d = s.d();
    const Value n = s.n();
    s.write(selectBits(s, f["op"], d, n, s.m()));
}

// The counts are in the first operand's field.
void shiftByRegister(Instruction& s, Fields<kSame> f) {
    const Value m = s.m();
    s.write(shiftByLanes(s, m, s.n(), bitSet(f["opc"], 0), f.isSet("o1")));
}

using enum Predicate;
using ir::kEqual, ir::kGreater;

// clang-format off
constexpr std::array kRows{
    simd<kSame, kUpToWords, binary, halvingAdd>("vhadd", "opc=0000 o1=0"),
    simd<kSame, kAllSizes, binary, saturatingAdd>("vqadd", "opc=0000 o1=1"),
    simd<kSame, kUpToWords, binary, roundingHalvingAdd>("vrhadd", "opc=0001 o1=0"),
    simd<kBitwise, k8, binary, Op::And>("vand", "u=0 op=00"),
    simd<kBitwise, k8, binary, andNot>("vbic", "u=0 op=01"),
    simd<kBitwise, k8, move>("vorr", "u=0 op=10"),
    simd<kBitwise, k8, binary, orNot>("vorn", "u=0 op=11"),
    simd<kBitwise, k8, binary, Op::Xor>("veor", "u=1 op=00"),
    simd<kBitwise, k8, bitSelect>("vbsl", "u=1 op!=00"),
    simd<kSame, kUpToWords, binary, halvingSubtract>("vhsub", "opc=0010 o1=0"),
    simd<kSame, kAllSizes, binary, saturatingSubtract>("vqsub", "opc=0010 o1=1"),
    simd<kSame, kUpToWords, binary, compare<Sgt>>("vcgt.s", "u=0 opc=0011 o1=0"),
    simd<kSame, kUpToWords, binary, compare<Ugt>>("vcgt.u", "u=1 opc=0011 o1=0"),
    simd<kSame, kUpToWords, binary, compare<Sge>>("vcge.s", "u=0 opc=0011 o1=1"),
    simd<kSame, kUpToWords, binary, compare<Uge>>("vcge.u", "u=1 opc=0011 o1=1"),
    simd<kSame, kAllSizes, shiftByRegister>("vshl", "opc=0100 o1=0"),
    simd<kSame, kAllSizes, shiftByRegister>("vqshl", "opc=0100 o1=1"),
    simd<kSame, kAllSizes, shiftByRegister>("vrshl", "opc=0101 o1=0"),
    simd<kSame, kAllSizes, shiftByRegister>("vqrshl", "opc=0101 o1=1"),
    simd<kSame, kUpToWords, binary, Op::SMax>("vmax.s", "u=0 opc=0110 o1=0"),
    simd<kSame, kUpToWords, binary, Op::UMax>("vmax.u", "u=1 opc=0110 o1=0"),
    simd<kSame, kUpToWords, binary, Op::SMin>("vmin.s", "u=0 opc=0110 o1=1"),
    simd<kSame, kUpToWords, binary, Op::UMin>("vmin.u", "u=1 opc=0110 o1=1"),
    simd<kSame, kUpToWords, binary, absoluteDifference>("vabd", "opc=0111 o1=0"),
    simd<kSame, kUpToWords, accumulating, absoluteDifference, Op::Add>("vaba", "opc=0111 o1=1"),
    simd<kSame, kAllSizes, binary, Op::Add>("vadd.i", "u=0 opc=1000 o1=0"),
    simd<kSame, kAllSizes, binary, Op::Sub>("vsub.i", "u=1 opc=1000 o1=0"),
    simd<kSame, kUpToWords, binary, testBits>("vtst", "u=0 opc=1000 o1=1"),
    simd<kSame, kUpToWords, binary, compare<Eq>>("vceq.i", "u=1 opc=1000 o1=1"),
    simd<kSame, kUpToWords, accumulating, Op::Mul, Op::Add>("vmla.i", "u=0 opc=1001 o1=0"),
    simd<kSame, kUpToWords, accumulating, Op::Mul, Op::Sub>("vmls.i", "u=1 opc=1001 o1=0"),
    simd<kSame, kUpToWords, binary, Op::Mul>("vmul.i", "u=0 opc=1001 o1=1"),
    simd<kSame, k8, binary, Op::ClMul>("vmul.p", "u=1 opc=1001 o1=1"),
    simd<kSame, kUpToWords, onPairs, Op::SMax>("vpmax.s", "u=0 opc=1010 q=0 o1=0"),
    simd<kSame, kUpToWords, onPairs, Op::UMax>("vpmax.u", "u=1 opc=1010 q=0 o1=0"),
    simd<kSame, kUpToWords, onPairs, Op::SMin>("vpmin.s", "u=0 opc=1010 q=0 o1=1"),
    simd<kSame, kUpToWords, onPairs, Op::UMin>("vpmin.u", "u=1 opc=1010 q=0 o1=1"),
    simd<kSame, kFractions, binary, fractionProduct>("vqdmulh", "u=0 opc=1011 o1=0"),
    simd<kSame, kFractions, binary, roundedFractionProduct>("vqrdmulh", "u=1 opc=1011 o1=0"),
    simd<kSame, kUpToWords, onPairs, Op::Add>("vpadd.i", "u=0 opc=1011 q=0 o1=1"),

    simd<kSameFloat, kFloats, fused, false, false>("vfma.f", "u=0 op=0 opc=1100 o1=1"),
    simd<kSameFloat, kFloats, fused, true, false>("vfms.f", "u=0 op=1 opc=1100 o1=1"),
    simd<kSameFloat, kFloats, binary, Op::FAdd>("vadd.f", "u=0 op=0 opc=1101 o1=0"),
    simd<kSameFloat, kFloats, binary, Op::FSub>("vsub.f", "u=0 op=1 opc=1101 o1=0"),
    simd<kSameFloat, kFloats, onPairs, Op::FAdd>("vpadd.f", "u=1 op=0 opc=1101 q=0 o1=0"),
    simd<kSameFloat, kFloats, binary, floatAbsoluteDifference>("vabd.f", "u=1 op=1 opc=1101 o1=0"),
    simd<kSameFloat, kFloats, accumulating, Op::FMul, Op::FAdd>("vmla.f", "u=0 op=0 opc=1101 o1=1"),
    simd<kSameFloat, kFloats, accumulating, Op::FMul, Op::FSub>("vmls.f", "u=0 op=1 opc=1101 o1=1"),
    simd<kSameFloat, kFloats, binary, Op::FMul>("vmul.f", "u=1 op=0 opc=1101 o1=1"),
    simd<kSameFloat, kFloats, binary, compareFloats<kEqual>>("vceq.f", "u=0 op=0 opc=1110 o1=0"),
    simd<kSameFloat, kFloats, binary, compareFloats<kGreater | kEqual>>("vcge.f", "u=1 op=0 opc=1110 o1=0"),
    simd<kSameFloat, kFloats, binary, compareFloats<kGreater>>("vcgt.f", "u=1 op=1 opc=1110 o1=0"),
    simd<kSameFloat, kFloats, binary, compareMagnitudes<kGreater | kEqual>>("vacge", "u=1 op=0 opc=1110 o1=1"),
    simd<kSameFloat, kFloats, binary, compareMagnitudes<kGreater>>("vacgt", "u=1 op=1 opc=1110 o1=1"),
    simd<kSameFloat, kFloats, binary, Op::FMax>("vmax.f", "u=0 op=0 opc=1111 o1=0"),
    simd<kSameFloat, kFloats, binary, Op::FMin>("vmin.f", "u=0 op=1 opc=1111 o1=0"),
    simd<kSameFloat, kFloats, onPairs, Op::FMax>("vpmax.f", "u=1 op=0 opc=1111 q=0 o1=0"),
    simd<kSameFloat, kFloats, onPairs, Op::FMin>("vpmin.f", "u=1 op=1 opc=1111 q=0 o1=0"),
    simd<kSameFloat, kFloats, binary, unfusedReciprocalStep>("vrecps", "u=0 op=0 opc=1111 o1=1"),
    simd<kSameFloat, kFloats, binary, unfusedReciprocalRootStep>("vrsqrts", "u=0 op=1 opc=1111 o1=1"),
    simd<kSameFloat, kNewFloats, binary, Op::FMaxNum>("vmaxnm.f", "u=1 op=0 opc=1111 o1=1"),
    simd<kSameFloat, kNewFloats, binary, Op::FMinNum>("vminnm.f", "u=1 op=1 opc=1111 o1=1"),
};
// clang-format on
static_assert(noOverlaps(kRows));

}  // namespace

Rows simdThreeSameRows() { return kRows; }

}  // namespace glassbox::arm::a32
