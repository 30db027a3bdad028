// Arm ARM F4.1: Advanced SIMD two registers and shift amount.
#include "cpu/arm/neon/shift.h"
#include "cpu/arm/a32/simd/instruction.h"
#include "cpu/arm/a32/simd/tables.h"
#include "cpu/arm/neon/floating.h"
#include "cpu/arm/neon/integer.h"

namespace glassbox::arm::a32 {
namespace {

using namespace neon;

// The highest one in L:imm6 gives the lane's size, and the bits below it the count.
constexpr Encoding kShift{"1111001 u:1 1 x imm6:6 vd:4 opc:4 l:1 q:1 x 1 vm:4"};
constexpr Encoding kNarrow{"1111001 u:1 1 x imm6:6 xxxx opc:4 0 rounds:1 x 1 xxx0"};
constexpr Encoding kLong{"1111001 u:1 1 x imm6:6 xxx0 1010 0 0 x 1 xxxx"};
constexpr Encoding kFixedPoint{"1111001 u:1 1 x 1 scale:5 vd:4 11 op:2 0 q:1 x 1 vm:4"};

template <const Encoding& kFormat>
unsigned leftCount(const Instruction& s, Fields<kFormat> f) {
    return f["imm6"] % s.lane().bits();
}
template <const Encoding& kFormat>
unsigned rightCount(const Instruction& s, Fields<kFormat> f) {
    return s.lane().bits() - leftCount(s, f);
}

void right(Instruction& s, Fields<kShift> f, ImmediateShift shift, LaneFunction accumulate) {
    s.write(shift(s, s.m(), rightCount(s, f)), accumulate);
}

void left(Instruction& s, Fields<kShift> f, ImmediateShift shift) {
    s.write(shift(s, s.m(), leftCount(s, f)));
}

void rightAndInsert(Instruction& s, Fields<kShift> f) {
    const Value m = s.m();
    s.write(shiftRightInto(s, s.d(), m, rightCount(s, f)));
}

void leftAndInsert(Instruction& s, Fields<kShift> f) {
    const Value m = s.m();
    s.write(shiftLeftInto(s, s.d(), m, leftCount(s, f)));
}

void leftLong(Instruction& s, Fields<kLong> f) { s.write(s.shl(s.extend(s.m()), leftCount(s, f))); }

void rightTruncating(Instruction& s, Fields<kNarrow> f) {
    s.write(shiftRightNarrow(s, s.read(s.vm(), s.wideType()), rightCount(s, f), f.isSet("rounds")));
}

void rightNarrow(Instruction& s, Fields<kNarrow> f, LaneFunction narrow) {
    const ImmediateShift shift = f.isSet("rounds") ? roundingShiftRight : shiftRight;
    s.write(narrow(s, shift(s, s.read(s.vm(), s.wideType()), rightCount(s, f))));
}

// In VQSHRUN and VQRSHRUN, U speaks only of the result.
void rightToUnsigned(Instruction& s, Fields<kNarrow> f) {
    s.setSigned(true);
    rightNarrow(s, f, signedToUnsignedNarrow);
}

void fromFixed(Instruction& s, Fields<kFixedPoint> f) {
    s.write(fixedToFloat(s, s.type(), s.read(s.vm(), maskType(s.type())), 32 - f["scale"]));
}

void toFixed(Instruction& s, Fields<kFixedPoint> f) {
    s.write(floatToFixed(s, maskType(s.type()), s.m(), 32 - f["scale"], Rounding::TowardZero));
}

// Where L:imm6 gives no size, the word is a move.
template <const Encoding& kFormat, Forms kForms, auto... kMeaning>
constexpr Row shift(std::string_view name, std::string_view conditions = "") {
    Row entry = simd<kFormat, kForms, kMeaning...>(name, conditions);
    entry.pattern.exceptMask = kShift.find("l").mask | kShift.where("imm6!=000xxx").exceptMask;
    return entry;
}

// clang-format off
constexpr std::array kRows{
    shift<kShift, kAllSizes, right, shiftRight, replace>("vshr", "opc=0000"),
    shift<kShift, kAllSizes, right, shiftRight, Op::Add>("vsra", "opc=0001"),
    shift<kShift, kAllSizes, right, roundingShiftRight, replace>("vrshr", "opc=0010"),
    shift<kShift, kAllSizes, right, roundingShiftRight, Op::Add>("vrsra", "opc=0011"),
    shift<kShift, kAllSizes, rightAndInsert>("vsri", "u=1 opc=0100"),
    shift<kShift, kAllSizes, left, shiftLeft>("vshl (immediate)", "u=0 opc=0101"),
    shift<kShift, kAllSizes, leftAndInsert>("vsli", "u=1 opc=0101"),
    shift<kShift, kAllSizes, left, signedToUnsignedShiftLeft>("vqshlu", "u=1 opc=0110"),
    shift<kShift, kAllSizes, left, saturatingShiftLeft>("vqshl (immediate)", "opc=0111"),
    shift<kNarrow, kUpToWords, rightTruncating>("vshrn", "u=0 opc=1000"),
    shift<kNarrow, kUpToWords, rightToUnsigned>("vqshrun", "u=1 opc=1000"),
    shift<kNarrow, kUpToWords, rightNarrow, saturatingNarrow>("vqshrn", "opc=1001"),
    shift<kLong, kUpToWords, leftLong>("vshll"),
    simd<kFixedPoint, kFloat | k16, fromFixed>("vcvt (vector, from fixed)", "scale=1xxxx op=00"),
    simd<kFixedPoint, kFloat | k16, toFixed>("vcvt (vector, to fixed)", "scale=1xxxx op=01"),
    simd<kFixedPoint, kFloat | k32, fromFixed>("vcvt (vector, from fixed)", "op=10"),
    simd<kFixedPoint, kFloat | k32, toFixed>("vcvt (vector, to fixed)", "op=11"),
};
// clang-format on
static_assert(noOverlaps(kRows));

}  // namespace

Rows simdShiftRows() { return kRows; }

}  // namespace glassbox::arm::a32
