// Arm ARM F1.4.4, F1.4.5 and F1.4.7: saturating arithmetic, and arithmetic on the bytes or halves of a word.

#include "cpu/arm/a32/shifter.h"
#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {
namespace {

constexpr Encoding kArmAdd{"xxxx 00010 doubles:1 sub:1 0 rn:4 rd:4 0000 0101 rm:4"};
constexpr Encoding kArmSaturate{"xxxx 01101 unsigned:1 1 bits:5 rd:4 count:5 asr:1 01 rn:4"};
constexpr Encoding kArmSaturateHalves{"xxxx 01101 unsigned:1 10 bits:4 rd:4 1111 0011 rn:4"};
constexpr Encoding kArmParallel{"xxxx 01100 unsigned:1 kind:2 rn:4 rd:4 1111 op:3 1 rm:4"};
constexpr Encoding kArmSelect{"xxxx 01101000 rn:4 rd:4 1111 1011 rm:4"};
constexpr Encoding kArmDistance{"xxxx 01111000 rd:4 ra:4 rm:4 0001 rn:4"};

constexpr Encoding kWideAdd{"11111 010 1000 rn:4 1111 rd:4 10 sub:1 doubles:1 rm:4"};
constexpr Encoding kWideSaturate{"11110 0 11 unsigned:1 0 asr:1 0 rn:4 0 count:3 rd:4 count:2 0 bits:5"};
constexpr Encoding kWideSaturateHalves{"11110 0 11 unsigned:1 010 rn:4 0000 rd:4 0000 bits:4"};
constexpr Encoding kWideParallel{"11111 010 1 op:3 rn:4 1111 rd:4 0 unsigned:1 kind:2 rm:4"};
constexpr Encoding kWideSelect{"11111 010 1010 rn:4 1111 rd:4 1000 rm:4"};
constexpr Encoding kWideDistance{"11111011 0111 rn:4 ra:4 rd:4 0000 rm:4"};

struct Operands {
    template <const Encoding& kFormat>
    Operands(Fields<kFormat> f)
        : rd(f["rd"]),
          rn(f["rn"]),
          rm(f.valueOr("rm", 0)),
          ra(f.valueOr("ra", 0)),
          bits(f.valueOr("bits", 0)),
          kind(f.valueOr("kind", 0)),
          isUnsigned(f.valueOr("unsigned", 0)) {}

    bool arePredictable(Translator& t) const { return t.avoidsPc({rd, rn, rm}); }

    unsigned rd, rn, rm, ra, bits, kind;
    bool isUnsigned;
};

// Clamps a signed number to so many bits and, unless it is to be unsigned, a sign. It sets Q if that changes
// it.
Value saturated(Translator& t, Value value, unsigned bits, bool isUnsigned = false) {
    const Value capped = t.apply(Op::SMin, value, t.constantLike(value, lowMask(bits)));
    const Value result = t.apply(Op::SMax, capped, t.constantLike(value, isUnsigned ? 0 : ~lowMask(bits)));
    t.noteSaturation(t.icmp(Predicate::Ne, result, value));
    return result;
}

template <const Encoding& kFormat>
void saturatingAdd(Translator& t, Fields<kFormat> f) {
    if (Operands{f}.arePredictable(t)) {
        const Value a = t.sext(I64, t.r(f["rm"]));
        const Value n = t.sext(I64, t.r(f["rn"]));
        const Value b = f.isSet("doubles") ? saturated(t, t.add(n, n), 31) : n;
        t.setR(f["rd"], t.trunc(I32, saturated(t, t.apply(f.isSet("sub") ? Op::Sub : Op::Add, a, b), 31)));
    }
}

template <const Encoding& kFormat>
void saturate(Translator& t, Fields<kFormat> f) {
    if (const Operands o{f}; o.arePredictable(t)) {
        const Shift shift = f.isSet("asr") ? Shift::Asr : Shift::Lsl;
        t.setR(o.rd,
               saturated(t, shiftByImmediate(t, t.r(o.rn), shift, f["count"]).value, o.bits, o.isUnsigned));
    }
}

void saturateHalves(Translator& t, Operands o) {
    if (o.arePredictable(t)) {
        const Value value = t.r(o.rn);
        const Value bottom = saturated(t, t.sext(I32, t.trunc(I16, value)), o.bits, o.isUnsigned);
        const Value top = t.shl(saturated(t, t.ashr(value, 16), o.bits, o.isUnsigned), 16);
        t.setR(o.rd, t.bitOr(t.bitAnd(bottom, UINT16_MAX), top));
    }
}

// The lanes of a word are the lower ones of a 64-bit vector.
Value lanesOf(Translator& t, Value word, unsigned laneBits) {
    return t.bitcast(intType(laneBits, 64 / laneBits), t.zext(I64, word));
}
Value wordOf(Translator& t, Value lanes) { return t.trunc(I32, t.bitcast(I64, lanes)); }

Value blend(Translator& t, Value mask, Value chosen, Value otherwise) {
    return t.bitXor(otherwise, t.bitAnd(t.bitXor(chosen, otherwise), mask));
}

// As T32 numbers them. A32's numbers are one more.
enum class Kind : u8 { Wrapping, Saturating, Halving };
// With the second operand's halves exchanged, the top one is added or subtracted, and the bottom the reverse.
enum class Signs : u8 { Add, Subtract, AddTop, SubtractTop };

struct LaneResults {
    Value value;
    Value ge;  // For Kind::Wrapping.
};

LaneResults combineLanes(Translator& t, Kind kind, bool isUnsigned, bool subtracts, Value a, Value b) {
    const Op wrapping = subtracts ? Op::Sub : Op::Add;
    if (kind == Kind::Halving) {  // a + b is (a ^ b) + 2 (a & b), and a - b is (a ^ b) - 2 (~a & b).
        const Value halved = isUnsigned ? t.lshr(t.bitXor(a, b), 1) : t.ashr(t.bitXor(a, b), 1);
        return {wordOf(t, t.apply(wrapping, halved, t.bitAnd(b, subtracts ? t.bitNot(a) : a)))};
    }
    if (kind == Kind::Saturating) {
        constexpr std::array kOps{Op::SAddSat, Op::SSubSat, Op::UAddSat, Op::USubSat};
        return {wordOf(t, t.apply(kOps[(isUnsigned ? 2 : 0) + (subtracts ? 1 : 0)], a, b))};
    }
    const Value result = t.apply(wrapping, a, b);
    Value ge;
    if (subtracts) {
        ge = t.laneCmp(isUnsigned ? Predicate::Uge : Predicate::Sge, a, b);
    } else if (isUnsigned) {
        ge = t.laneCmp(Predicate::Ult, result, a);
    } else {
        const Value sum = t.apply(Op::SAddSat, a, b);
        ge = t.laneCmp(Predicate::Sge, sum, t.constantLike(sum, 0));
    }
    return {wordOf(t, result), wordOf(t, ge)};
}

void parallel(Translator& t, Operands o, unsigned laneBits, Signs signs) {
    if (!o.arePredictable(t)) {
        return;
    }
    const auto kind = static_cast<Kind>(t.isThumb() ? o.kind : o.kind - 1);
    const bool exchanges = signs == Signs::AddTop || signs == Signs::SubtractTop;
    const bool subtractsTop = signs == Signs::Subtract || signs == Signs::SubtractTop;
    const Value a = lanesOf(t, t.r(o.rn), laneBits);
    const Value b = lanesOf(t, t.rotr(t.r(o.rm), exchanges ? 16 : 0), laneBits);
    LaneResults results = combineLanes(t, kind, o.isUnsigned, subtractsTop, a, b);
    if (exchanges) {
        const LaneResults bottom = combineLanes(t, kind, o.isUnsigned, !subtractsTop, a, b);
        const Value mask = t.word(UINT16_MAX);
        results = {blend(t, mask, bottom.value, results.value),
                   results.ge ? blend(t, mask, bottom.ge, results.ge) : Value{}};
    }
    if (results.ge) {
        t.put(slot::Ge, results.ge);
    }
    t.setR(o.rd, results.value);
}

void selectBytes(Translator& t, Operands o) {
    if (o.arePredictable(t)) {
        const Value chosen = t.r(o.rn);
        const Value otherwise = t.r(o.rm);
        t.setR(o.rd, blend(t, t.get(slot::Ge), chosen, otherwise));
    }
}

void sumOfDistances(Translator& t, Operands o) {
    if (o.arePredictable(t)) {
        const Value a = t.splat(2, t.zext(I64, t.r(o.rn)));
        const Value b = t.splat(2, t.zext(I64, t.r(o.rm)));
        const Value sum = t.trunc(I32, t.extractLane(t.apply(Op::ByteDistance, a, b), 0));
        t.setR(o.rd, o.ra == kPc ? sum : t.add(sum, t.r(o.ra)));
    }
}

constexpr std::array kArmRows{
    row<kArmAdd, saturatingAdd<kArmAdd>>("qadd/qsub"),
    row<kArmSaturate, saturate<kArmSaturate>>("ssat/usat"),
    row<kArmSaturateHalves, saturateHalves>("ssat16/usat16"),
    row<kArmParallel, parallel, 16, Signs::Add>("add16", "op=000 kind!=00"),
    row<kArmParallel, parallel, 16, Signs::AddTop>("asx", "op=001 kind!=00"),
    row<kArmParallel, parallel, 16, Signs::SubtractTop>("sax", "op=010 kind!=00"),
    row<kArmParallel, parallel, 16, Signs::Subtract>("sub16", "op=011 kind!=00"),
    row<kArmParallel, parallel, 8, Signs::Add>("add8", "op=100 kind!=00"),
    row<kArmParallel, parallel, 8, Signs::Subtract>("sub8", "op=111 kind!=00"),
    row<kArmSelect, selectBytes>("sel"),
    row<kArmDistance, sumOfDistances>("usad8/usada8"),
};
constexpr std::array kWideRows{
    row<kWideAdd, saturatingAdd<kWideAdd>>("qadd/qsub"),
    row<kWideSaturate, saturate<kWideSaturate>>("ssat/usat (lsl)", "asr=0"),
    row<kWideSaturate, saturate<kWideSaturate>>("ssat/usat (asr)", "asr=1 count!=00000"),
    row<kWideSaturateHalves, saturateHalves>("ssat16/usat16"),
    row<kWideParallel, parallel, 8, Signs::Add>("add8", "op=000 kind!=11"),
    row<kWideParallel, parallel, 16, Signs::Add>("add16", "op=001 kind!=11"),
    row<kWideParallel, parallel, 16, Signs::AddTop>("asx", "op=010 kind!=11"),
    row<kWideParallel, parallel, 8, Signs::Subtract>("sub8", "op=100 kind!=11"),
    row<kWideParallel, parallel, 16, Signs::Subtract>("sub16", "op=101 kind!=11"),
    row<kWideParallel, parallel, 16, Signs::SubtractTop>("sax", "op=110 kind!=11"),
    row<kWideSelect, selectBytes>("sel"),
    row<kWideDistance, sumOfDistances>("usad8/usada8"),
};
static_assert(noOverlaps(kArmRows) && noOverlaps(kWideRows));

}  // namespace

Tables saturatingTables() { return {kArmRows, kWideRows}; }

}  // namespace glassbox::arm::a32
