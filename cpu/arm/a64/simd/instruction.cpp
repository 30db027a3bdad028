#include "cpu/arm/a64/simd/instruction.h"

namespace glassbox::arm::a64 {
namespace {

// The base-2 logarithm of a lane's bytes; over 3 where the encoding is reserved.
unsigned laneSize(u32 word, Forms forms) {
    if ((word & kAsHalves) != 0) {
        return 1;
    }
    if ((forms & kSizeInImmh) != 0) {
        return std::bit_width(bitField(word, 19, 4)) - 1;
    }
    if ((forms & kSizeInImm5) != 0) {
        return std::countr_zero(bitField(word, 16, 5));
    }
    const unsigned size = Fields<kSimd>{word}["size"];
    return (forms & kFloat) != 0 ? 2 + size % 2 : size;
}

}  // namespace

bool hasForm(u32 word, Forms forms) {
    const Fields<kSimd> f{word};
    if ((word & kAsHalves) != 0) {
        return (forms & kFloat) != 0 && (forms & (f.isSet("scalar") ? kS : k4S)) != 0;
    }
    const unsigned size = laneSize(word, forms);
    return size <= 3 && (forms & (f.isSet("scalar") ? kB << size : k8B << (2 * size + f["q"]))) != 0;
}

Simd::Simd(Translator& translator, u32 word, Forms forms)
    : Lanes(translator.region(), neon::modeFor(translator.mode(), 8 << laneSize(word, forms)),
            !Fields<kSimd>{word}.isSet("u")),
      t(translator),
      word_(word) {
    const unsigned bits = 8 << laneSize(word, forms);
    lane_ = (forms & kFloat) != 0 ? ir::floatType(bits) : intType(bits);
}

Value Simd::readHalf(unsigned number, Type half) {
    return q() ? highHalf(t.v(number, half.withLanes(half.lanes() * 2))) : t.v(number, half);
}

void Simd::writeHalf(Value result) { write(q() ? join(t.v(rd(), typeOf(result)), result) : result); }

void Simd::write(Value result, LaneFunction accumulate) {
    write(accumulate(*this, t.v(rd(), typeOf(result)), result));
}

void Simd::multiplyIntoD(Value m, bool subtracts) {
    const Value factor = subtracts ? apply(Op::FNeg, n()) : n();
    write(compute(Op::FMulAdd, factor, m, d()));
}

}  // namespace glassbox::arm::a64
