// Arm ARM C4.1: Advanced SIMD vector and scalar x indexed element.
#include "cpu/arm/a64/simd/instruction.h"
#include "cpu/arm/a64/simd/tables.h"
#include "cpu/arm/neon/floating.h"
#include "cpu/arm/neon/integer.h"

namespace glassbox::arm::a64 {
namespace {

using namespace neon;

constexpr Encoding kElement{"0 x u:1 x 1111 xx l:1 m:1 rm:4 opcode:4 h:1 0 xxxxx xxxxx"};
// The same, for choosing rows: a double has no use for L, which must be clear.
constexpr Encoding kFloatElement{"0 x u:1 x 1111 1 szl:2 x xxxx opcode:4 x 0 xxxxx xxxxx"};

struct Element {
    unsigned number, index;
};

Element elementOf(const Simd& s) {
    const Fields<kElement> f{s.word()};
    const unsigned bits = s.lane().bits();
    return {bits == 16 ? f["rm"] : f["m"] << 4 | f["rm"], (f["h"] << 2 | f["l"] << 1 | f["m"]) / (bits / 16)};
}

Value element(Simd& s) {
    const auto [number, index] = elementOf(s);
    return s.broadcast(s.type(), s.t.v(number, s.whole()), index);
}

// Extending before the broadcast lets the instructions that take their factors from one register share it.
Value extendedElement(Simd& s) {
    const auto [number, index] = elementOf(s);
    const Value whole = s.t.v(number, s.whole());
    const unsigned lanes = s.whole().lanes() / 2;
    const Value half = index < lanes ? s.lowHalf(whole) : s.highHalf(whole);
    return s.broadcast(s.wideType(), s.extend(half), index % lanes);
}

void lanewise(Simd& s, LaneFunction function, LaneFunction accumulate) {
    const Value n = s.n();
    s.write(function(s, n, element(s)), accumulate);
}

void same(Simd& s, Fields<kElement>, LaneFunction function, LaneFunction accumulate) {
    lanewise(s, function, accumulate);
}

void lengthening(Simd& s, Fields<kElement>, LaneFunction function, LaneFunction accumulate) {
    const Value m = extendedElement(s);
    s.write(function(s, s.readExtended(s.rn()), m), accumulate);
}

void floatMultiply(Simd& s, Fields<kFloatElement>, LaneFunction function) { lanewise(s, function, replace); }

void fusedMultiplyAdd(Simd& s, Fields<kFloatElement> f) {
    s.multiplyIntoD(element(s), bitSet(f["opcode"], 2));
}

// A name that begins with s covers its unsigned twin, unless the row fixes U.
// clang-format off
constexpr std::array kTable{
    simd<kElement, kHalves | kWords, same, Op::Mul, Op::Add>("mla", "u=1 opcode=0000"),
    simd<kElement, kHalves | kWords, same, Op::Mul, Op::Sub>("mls", "u=1 opcode=0100"),
    simd<kElement, kHalves | kWords, same, Op::Mul, replace>("mul", "u=0 opcode=1000"),
    simd<kElement, kHalves | kWords, lengthening, Op::Mul, Op::Add>("smlal", "opcode=0010"),
    simd<kElement, kHalves | kWords, lengthening, Op::Mul, Op::Sub>("smlsl", "opcode=0110"),
    simd<kElement, kHalves | kWords, lengthening, Op::Mul, replace>("smull", "opcode=1010"),
    simd<kElement, kFractions, lengthening, doubledProduct, saturatingAdd>("sqdmlal", "u=0 opcode=0011"),
    simd<kElement, kFractions, lengthening, doubledProduct, saturatingSubtract>("sqdmlsl", "u=0 opcode=0111"),
    simd<kElement, kFractions, lengthening, doubledProduct, replace>("sqdmull", "u=0 opcode=1011"),
    simd<kElement, kFractions, same, fractionProduct, replace>("sqdmulh", "u=0 opcode=1100"),
    simd<kElement, kFractions, same, roundedFractionProduct, replace>("sqrdmulh", "u=0 opcode=1101"),

    simd<kFloatElement, kFloats, fusedMultiplyAdd>("fmla", "u=0 szl!=11 opcode=0001"),
    simd<kFloatElement, kFloats, fusedMultiplyAdd>("fmls", "u=0 szl!=11 opcode=0101"),
    simd<kFloatElement, kFloats, floatMultiply, Op::FMul>("fmul", "u=0 szl!=11 opcode=1001"),
    simd<kFloatElement, kFloats, floatMultiply, multiplyExtended>("fmulx", "u=1 szl!=11 opcode=1001"),
};
// clang-format on

}  // namespace

Rows simdByElementRows() { return decoderRows<kTable>(); }

}  // namespace glassbox::arm::a64
