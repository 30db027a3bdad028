// Arm ARM F1.4.3 and F1.4.8: multiplication and division.

#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {
namespace {

// A 64-bit result has its upper half in `rd` and its lower in `ra`. `n` and `m` pick the operands' top
// halves, or else `m` swaps the second operand's halves or asks for rounding.
constexpr Encoding kArmWords{"xxxx 0000 op:3 s:1 rd:4 ra:4 rm:4 1001 rn:4"};
constexpr Encoding kArmHalves{"xxxx 00010 op:2 0 rd:4 ra:4 rm:4 1 m:1 n:1 0 rn:4"};
constexpr Encoding kArmMedia{"xxxx 01110 op:3 rd:4 ra:4 rm:4 op2:2 m:1 1 rn:4"};
constexpr Encoding kWide{"11111011 op:4 rn:4 ra:4 rd:4 op2:2 n:1 m:1 rm:4"};
constexpr Encoding kNarrow{"010000 1101 rn:3 rd:3"};

struct Operands {
    template <const Encoding& kFormat>
    Operands(Fields<kFormat> f)
        : rd(f["rd"]),
          rn(f["rn"]),
          rm(f.valueOr("rm", rd)),
          ra(f.valueOr("ra", 0)),
          n(f.valueOr("n", 0)),
          m(f.valueOr("m", 0)),
          setsFlags(f.valueOr("s", 0)) {}

    unsigned rd, rn, rm, ra;
    bool n, m, setsFlags;
};

enum class Addend : u8 { None, Plus, MinusProduct };

// Each gives an i64.
using Product = Value (*)(Translator&, const Operands&);

Value half(Translator& t, unsigned number, bool top) {
    return t.sext(I64, top ? t.ashr(t.r(number), 16) : t.trunc(I16, t.r(number)));
}

Value unsignedWords(Translator& t, const Operands& o) {
    const Value a = t.zext(I64, t.r(o.rn));
    return t.mul(a, t.zext(I64, t.r(o.rm)));
}

Value signedWords(Translator& t, const Operands& o) {
    const Value a = t.sext(I64, t.r(o.rn));
    return t.mul(a, t.sext(I64, t.r(o.rm)));
}

Value halvesOf(Translator& t, const Operands& o, bool topOfN, bool topOfM) {
    const Value a = half(t, o.rn, topOfN);
    return t.mul(a, half(t, o.rm, topOfM));
}

Value halves(Translator& t, const Operands& o) { return halvesOf(t, o, o.n, o.m); }

Value wordByHalf(Translator& t, const Operands& o) {
    const Value a = t.sext(I64, t.r(o.rn));
    return t.ashr(t.mul(a, half(t, o.rm, o.m)), 16);
}

template <Op kCombine>
Value dual(Translator& t, const Operands& o) {
    const Value bottom = halvesOf(t, o, false, o.m);
    return t.apply(kCombine, bottom, halvesOf(t, o, true, !o.m));
}

bool isPredictable(Translator& t, const Operands& o, Addend addend) {
    return t.avoidsPc({o.rd, o.rn, o.rm, addend != Addend::None ? o.ra : 0});
}

Value accumulate(Translator& t, Addend addend, Value accumulator, Value product) {
    return t.apply(addend == Addend::Plus ? Op::Add : Op::Sub, accumulator, product);
}

void multiply(Translator& t, Operands o, Addend addend) {
    if (!isPredictable(t, o, addend)) {
        return;
    }
    const Value a = t.r(o.rn);
    const Value product = t.mul(a, t.r(o.rm));
    const Value result = addend == Addend::None ? product : accumulate(t, addend, t.r(o.ra), product);
    if (o.setsFlags) {
        t.setNz(result);
    }
    t.setR(o.rd, result);
}

void narrowMultiply(Translator& t, Operands o) {
    o.setsFlags = !t.inItBlock();
    multiply(t, o, Addend::None);
}

// It sets Q if the result does not fit.
void multiplySigned(Translator& t, Operands o, Product product, Addend addend) {
    if (!isPredictable(t, o, addend)) {
        return;
    }
    Value exact = product(t, o);
    if (addend != Addend::None) {
        exact = t.add(exact, t.sext(I64, t.r(o.ra)));
    }
    const Value result = t.trunc(I32, exact);
    if (addend != Addend::None || product == dual<Op::Add>) {
        t.noteSaturation(t.icmp(Predicate::Ne, t.sext(I64, result), exact));
    }
    t.setR(o.rd, result);
}

void multiplyHigh(Translator& t, Operands o, Addend addend) {
    if (!isPredictable(t, o, addend)) {
        return;
    }
    Value exact = signedWords(t, o);
    if (addend != Addend::None) {
        exact = accumulate(t, addend, t.shl(t.zext(I64, t.r(o.ra)), 32), exact);
    }
    t.setR(o.rd, t.lshr(t.add(exact, o.m ? u64{1} << 31 : 0), 32));
}

Value plusBothWords(Translator& t, const Operands& o) {
    const Value product = unsignedWords(t, o);
    const Value partial = t.add(product, t.zext(I64, t.r(o.ra)));
    return t.add(partial, t.zext(I64, t.r(o.rd)));
}

void multiplyLong(Translator& t, Operands o, Product product, Addend addend) {
    if (!t.avoidsPc({o.rd, o.rn, o.rm, o.ra}) || !t.predictable(o.rd != o.ra)) {
        return;
    }
    Value result = product(t, o);
    if (addend != Addend::None) {
        const Value low = t.zext(I64, t.r(o.ra));
        result = t.add(result, t.bitOr(low, t.shl(t.zext(I64, t.r(o.rd)), 32)));
    }
    if (o.setsFlags) {
        t.setNz(result);
    }
    t.setR(o.ra, t.trunc(I32, result));
    t.setR(o.rd, t.lshr(result, 32));
}

void divide(Translator& t, Operands o, Op op) {
    if (isPredictable(t, o, Addend::None)) {
        const Value dividend = t.r(o.rn);
        t.setR(o.rd, t.apply(op, dividend, t.r(o.rm)));
    }
}

using enum Addend;

// clang-format off
constexpr std::array kArmRows{
    row<kArmWords, multiply, None>(                      "mul",     "op=000 ra=0000"),
    row<kArmWords, multiply, Plus>(                      "mla",     "op=001"),
    row<kArmWords, multiplyLong, plusBothWords, None>(   "umaal",   "op=010 s=0"),
    row<kArmWords, multiply, MinusProduct>(              "mls",     "op=011 s=0"),
    row<kArmWords, multiplyLong, unsignedWords, None>(   "umull",   "op=100"),
    row<kArmWords, multiplyLong, unsignedWords, Plus>(   "umlal",   "op=101"),
    row<kArmWords, multiplyLong, signedWords, None>(     "smull",   "op=110"),
    row<kArmWords, multiplyLong, signedWords, Plus>(     "smlal",   "op=111"),
    row<kArmHalves, multiplySigned, halves, Plus>(       "smlaxy",  "op=00"),
    row<kArmHalves, multiplySigned, wordByHalf, Plus>(   "smlawy",  "op=01 n=0"),
    row<kArmHalves, multiplySigned, wordByHalf, None>(   "smulwy",  "op=01 n=1 ra=0000"),
    row<kArmHalves, multiplyLong, halves, Plus>(         "smlalxy", "op=10"),
    row<kArmHalves, multiplySigned, halves, None>(       "smulxy",  "op=11 ra=0000"),
    row<kArmMedia, multiplySigned, dual<Op::Add>, None>( "smuad",   "op=000 op2=00 ra=1111"),
    row<kArmMedia, multiplySigned, dual<Op::Add>, Plus>( "smlad",   "op=000 op2=00 ra!=1111"),
    row<kArmMedia, multiplySigned, dual<Op::Sub>, None>( "smusd",   "op=000 op2=01 ra=1111"),
    row<kArmMedia, multiplySigned, dual<Op::Sub>, Plus>( "smlsd",   "op=000 op2=01 ra!=1111"),
    row<kArmMedia, divide, Op::SDiv>(                    "sdiv",    "op=001 op2=00 m=0 ra=1111"),
    row<kArmMedia, divide, Op::UDiv>(                    "udiv",    "op=011 op2=00 m=0 ra=1111"),
    row<kArmMedia, multiplyLong, dual<Op::Add>, Plus>(   "smlald",  "op=100 op2=00"),
    row<kArmMedia, multiplyLong, dual<Op::Sub>, Plus>(   "smlsld",  "op=100 op2=01"),
    row<kArmMedia, multiplyHigh, None>(                  "smmul",   "op=101 op2=00 ra=1111"),
    row<kArmMedia, multiplyHigh, Plus>(                  "smmla",   "op=101 op2=00 ra!=1111"),
    row<kArmMedia, multiplyHigh, MinusProduct>(          "smmls",   "op=101 op2=11"),
};
constexpr std::array kWideRows{
    row<kWide, multiply, None>(                      "mul",     "op=0000 op2=00 n=0 m=0 ra=1111"),
    row<kWide, multiply, Plus>(                      "mla",     "op=0000 op2=00 n=0 m=0 ra!=1111"),
    row<kWide, multiply, MinusProduct>(              "mls",     "op=0000 op2=00 n=0 m=1"),
    row<kWide, multiplySigned, halves, None>(        "smulxy",  "op=0001 op2=00 ra=1111"),
    row<kWide, multiplySigned, halves, Plus>(        "smlaxy",  "op=0001 op2=00 ra!=1111"),
    row<kWide, multiplySigned, dual<Op::Add>, None>( "smuad",   "op=0010 op2=00 n=0 ra=1111"),
    row<kWide, multiplySigned, dual<Op::Add>, Plus>( "smlad",   "op=0010 op2=00 n=0 ra!=1111"),
    row<kWide, multiplySigned, wordByHalf, None>(    "smulwy",  "op=0011 op2=00 n=0 ra=1111"),
    row<kWide, multiplySigned, wordByHalf, Plus>(    "smlawy",  "op=0011 op2=00 n=0 ra!=1111"),
    row<kWide, multiplySigned, dual<Op::Sub>, None>( "smusd",   "op=0100 op2=00 n=0 ra=1111"),
    row<kWide, multiplySigned, dual<Op::Sub>, Plus>( "smlsd",   "op=0100 op2=00 n=0 ra!=1111"),
    row<kWide, multiplyHigh, None>(                  "smmul",   "op=0101 op2=00 n=0 ra=1111"),
    row<kWide, multiplyHigh, Plus>(                  "smmla",   "op=0101 op2=00 n=0 ra!=1111"),
    row<kWide, multiplyHigh, MinusProduct>(          "smmls",   "op=0110 op2=00 n=0"),
    row<kWide, multiplyLong, signedWords, None>(     "smull",   "op=1000 op2=00 n=0 m=0"),
    row<kWide, divide, Op::SDiv>(                    "sdiv",    "op=1001 op2=11 n=1 m=1 ra=1111"),
    row<kWide, multiplyLong, unsignedWords, None>(   "umull",   "op=1010 op2=00 n=0 m=0"),
    row<kWide, divide, Op::UDiv>(                    "udiv",    "op=1011 op2=11 n=1 m=1 ra=1111"),
    row<kWide, multiplyLong, signedWords, Plus>(     "smlal",   "op=1100 op2=00 n=0 m=0"),
    row<kWide, multiplyLong, halves, Plus>(          "smlalxy", "op=1100 op2=10"),
    row<kWide, multiplyLong, dual<Op::Add>, Plus>(   "smlald",  "op=1100 op2=11 n=0"),
    row<kWide, multiplyLong, dual<Op::Sub>, Plus>(   "smlsld",  "op=1101 op2=11 n=0"),
    row<kWide, multiplyLong, unsignedWords, Plus>(   "umlal",   "op=1110 op2=00 n=0 m=0"),
    row<kWide, multiplyLong, plusBothWords, None>(   "umaal",   "op=1110 op2=01 n=1 m=0"),
};
// clang-format on
constexpr std::array kNarrowRows{row<kNarrow, narrowMultiply>("mul")};
static_assert(noOverlaps(kArmRows) && noOverlaps(kWideRows));

}  // namespace

Tables multiplyTables() { return {kArmRows, kWideRows, kNarrowRows}; }

}  // namespace glassbox::arm::a32
