// Arm ARM C4.1: Advanced SIMD three different, vector and scalar.
#include "cpu/arm/a64/simd/instruction.h"
#include "cpu/arm/a64/simd/tables.h"
#include "cpu/arm/neon/integer.h"
#include "cpu/arm/neon/shift.h"

namespace glassbox::arm::a64 {
namespace {

using namespace neon;

constexpr Encoding kDifferent{"0 x u:1 x 1110 size:2 1 rm:5 opcode:4 00 xxxxx xxxxx"};

void lengthening(Simd& s, Fields<kDifferent> f, LaneFunction function, LaneFunction accumulate) {
    const Value n = s.readExtended(s.rn());
    s.write(function(s, n, s.readExtended(f["rm"])), accumulate);
}

void wide(Simd& s, Fields<kDifferent> f, Op op) {
    const Value n = s.t.v(s.rn(), s.wideType());
    s.write(s.apply(op, n, s.readExtended(f["rm"])));
}

// ADDHN and SUBHN; with U, RADDHN and RSUBHN.
void highNarrow(Simd& s, Fields<kDifferent> f, Op op) {
    const Value n = s.t.v(s.rn(), s.wideType());
    const Value result = s.apply(op, n, s.t.v(f["rm"], s.wideType()));
    s.writeHalf(shiftRightNarrow(s, result, s.lane().bits(), f.isSet("u")));
}

void polynomialLong(Simd& s, Fields<kDifferent> f) {
    const auto read = [&](unsigned number) {
        return s.lane() == I64 ? s.t.v(number) : s.zext(s.wideType(), s.readHalf(number, s.narrowType()));
    };
    const Value n = read(s.rn());
    const Value m = read(f["rm"]);
    s.write(s.lane() == I64 ? s.emit(Op::ClMulWide, I64x2, {n, m}, s.q() ? 1 : 0) : s.apply(Op::ClMul, n, m));
}

// A name that begins with s covers its unsigned twin, unless the row fixes U.
// clang-format off
constexpr std::array kTable{
    simd<kDifferent, kUpToWords, lengthening, Op::Add, replace>("saddl", "opcode=0000"),
    simd<kDifferent, kUpToWords, wide, Op::Add>("saddw", "opcode=0001"),
    simd<kDifferent, kUpToWords, lengthening, Op::Sub, replace>("ssubl", "opcode=0010"),
    simd<kDifferent, kUpToWords, wide, Op::Sub>("ssubw", "opcode=0011"),
    simd<kDifferent, kUpToWords, highNarrow, Op::Add>("addhn", "opcode=0100"),
    simd<kDifferent, kUpToWords, lengthening, absoluteDifference, Op::Add>("sabal", "opcode=0101"),
    simd<kDifferent, kUpToWords, highNarrow, Op::Sub>("subhn", "opcode=0110"),
    simd<kDifferent, kUpToWords, lengthening, absoluteDifference, replace>("sabdl", "opcode=0111"),
    simd<kDifferent, kUpToWords, lengthening, Op::Mul, Op::Add>("smlal", "opcode=1000"),
    simd<kDifferent, kUpToWords, lengthening, Op::Mul, Op::Sub>("smlsl", "opcode=1010"),
    simd<kDifferent, kUpToWords, lengthening, Op::Mul, replace>("smull", "opcode=1100"),
    simd<kDifferent, kFractions, lengthening, doubledProduct, saturatingAdd>("sqdmlal", "u=0 opcode=1001"),
    simd<kDifferent, kFractions, lengthening, doubledProduct, saturatingSubtract>("sqdmlsl", "u=0 opcode=1011"),
    simd<kDifferent, kFractions, lengthening, doubledProduct, replace>("sqdmull", "u=0 opcode=1101"),
    simd<kDifferent, kBytes | k1D | k2D, polynomialLong>("pmull", "u=0 opcode=1110"),
};
// clang-format on

}  // namespace

Rows simdThreeDifferentRows() { return decoderRows<kTable>(); }

}  // namespace glassbox::arm::a64
