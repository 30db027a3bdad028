// Arm ARM F1.4.6 and F1.4.9: extension, packing, bit fields, reversal, counting and CRC.

#include "cpu/arm/a32/shifter.h"
#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {
namespace {

constexpr Encoding kArmExtend{"xxxx 01101 unsigned:1 op:2 rn:4 rd:4 rotate:2 00 0111 rm:4"};
constexpr Encoding kArmPack{"xxxx 01101000 rn:4 rd:4 count:5 top:1 01 rm:4"};
constexpr Encoding kArmExtract{"xxxx 01111 unsigned:1 1 last:5 rd:4 lsb:5 101 rn:4"};
constexpr Encoding kArmInsert{"xxxx 0111110 last:5 rd:4 lsb:5 001 rn:4"};
constexpr Encoding kArmReverse{"xxxx 01101 op:1 11 1111 rd:4 1111 op:1 011 rm:4"};
constexpr Encoding kArmCount{"xxxx 00010110 1111 rd:4 1111 0001 rm:4"};
constexpr Encoding kArmCrc{"cond:4 00010 size:2 0 rn:4 rd:4 00 castagnoli:1 0 0100 rm:4"};

constexpr Encoding kWideExtend{"11111 010 0 op:2 unsigned:1 rn:4 1111 rd:4 10 rotate:2 rm:4"};
constexpr Encoding kWidePack{"11101 01 0110 0 rn:4 0 count:3 rd:4 count:2 top:1 0 rm:4"};
constexpr Encoding kWideExtract{"11110 0 11 unsigned:1 100 rn:4 0 lsb:3 rd:4 lsb:2 0 last:5"};
constexpr Encoding kWideInsert{"11110 0 11 0110 rn:4 0 lsb:3 rd:4 lsb:2 0 last:5"};
constexpr Encoding kWideUnary{"11111 010 10 op:2 again:4 1111 rd:4 10 op:2 rm:4"};
constexpr Encoding kWideCrc{"11111 010 110 castagnoli:1 rn:4 1111 rd:4 10 size:2 rm:4"};

constexpr Encoding kNarrowExtend{"10110010 unsigned:1 op:1 rm:3 rd:3"};
constexpr Encoding kNarrowReverse{"10111010 op:2 rm:3 rd:3"};

// The PC as `rn` means that there is none.
struct Operands {
    template <const Encoding& kFormat>
    Operands(Fields<kFormat> f)
        : rd(f["rd"]),
          rn(f.valueOr("rn", kPc)),
          rm(f.valueOr("rm", 0)),
          rmAgain(f.valueOr("again", rm)),
          rotation(f.valueOr("rotate", 0) * 8),
          lsb(f.valueOr("lsb", 0)),
          last(f.valueOr("last", 0)),
          isUnsigned(f.valueOr("unsigned", 0)) {}

    unsigned rd, rn, rm, rmAgain, rotation, lsb, last;
    bool isUnsigned;
};

Value extended(Translator& t, const Operands& o, Value value, unsigned bits) {
    const Value narrow = t.trunc(intType(bits), value);
    return o.isUnsigned ? t.zext(I32, narrow) : t.sext(I32, narrow);
}

Value joinHalves(Translator& t, Value withBottom, Value withTop) {
    const Value bottom = t.bitAnd(withBottom, 0x0000ffff);
    return t.bitOr(bottom, t.bitAnd(withTop, 0xffff0000));
}

void extend(Translator& t, Operands o, unsigned bits) {
    if (t.avoidsPc({o.rd, o.rm})) {
        const Value value = extended(t, o, t.rotr(t.r(o.rm), o.rotation), bits);
        t.setR(o.rd, o.rn == kPc ? value : t.add(t.r(o.rn), value));
    }
}

void extendTwoBytes(Translator& t, Operands o) {
    if (!t.avoidsPc({o.rd, o.rm})) {
        return;
    }
    const Value rotated = t.rotr(t.r(o.rm), o.rotation);
    const Value addend = o.rn == kPc ? t.word(0) : t.r(o.rn);
    const Value bottom = t.add(addend, extended(t, o, rotated, 8));
    const Value top = t.add(addend, t.shl(extended(t, o, t.lshr(rotated, 16), 8), 16));
    t.setR(o.rd, joinHalves(t, bottom, top));
}

template <const Encoding& kFormat>
void pack(Translator& t, Fields<kFormat> f) {
    if (t.avoidsPc({f["rd"], f["rn"], f["rm"]})) {
        const Value n = t.r(f["rn"]);
        const Value m =
            shiftByImmediate(t, t.r(f["rm"]), f.isSet("top") ? Shift::Asr : Shift::Lsl, f["count"]).value;
        t.setR(f["rd"], f.isSet("top") ? joinHalves(t, m, n) : joinHalves(t, n, m));
    }
}

// `last` counts from the field's lowest bit.
void extractField(Translator& t, Operands o) {
    if (!t.avoidsPc({o.rd, o.rn}) || !t.predictable(o.lsb + o.last < 32)) {
        return;
    }
    const Value value = t.r(o.rn);
    t.setR(o.rd, o.isUnsigned ? t.bitAnd(t.lshr(value, o.lsb), lowMask(o.last + 1))
                              : t.ashr(t.shl(value, 31 - o.lsb - o.last), 31 - o.last));
}

// `last` counts from bit 0.
void insertField(Translator& t, Operands o) {
    if (!t.avoidsPc({o.rd}) || !t.predictable(o.last >= o.lsb)) {
        return;
    }
    const u64 field = lowMask(o.last + 1) & ~lowMask(o.lsb);
    const Value cleared = t.bitAnd(t.r(o.rd), ~field);
    t.setR(o.rd, o.rn == kPc ? cleared : t.bitOr(cleared, t.bitAnd(t.shl(t.r(o.rn), o.lsb), field)));
}

template <Op kOp>
Value plain(Translator& t, Value value) {
    return t.apply(kOp, value);
}
Value swapInHalves(Translator& t, Value value) { return t.rotr(t.apply(Op::ByteSwap, value), 16); }
Value swapSignedHalf(Translator& t, Value value) { return t.ashr(t.apply(Op::ByteSwap, value), 16); }

void unary(Translator& t, Operands o, Value (*function)(Translator&, Value)) {
    if (t.avoidsPc({o.rd, o.rm}) && t.predictable(o.rmAgain == o.rm)) {
        t.setR(o.rd, function(t, t.r(o.rm)));
    }
}

template <const Encoding& kFormat>
void crc(Translator& t, Fields<kFormat> f) {
    const bool isConditional = t.inItBlock() || f.valueOr("cond", kAlways) != kAlways;
    if (t.needsArmv8() && t.avoidsPc({f["rd"], f["rn"], f["rm"]}) &&
        t.predictable(f["size"] != 3 && !isConditional)) {
        const Value data = t.trunc(intType(8 << f["size"]), t.r(f["rm"]));
        t.setR(f["rd"], t.crc(t.r(f["rn"]), data, f.isSet("castagnoli")));
    }
}

constexpr std::array kArmRows{
    row<kArmExtend, extendTwoBytes>("xtab16", "op=00"),
    row<kArmExtend, extend, 8>("xtab", "op=10"),
    row<kArmExtend, extend, 16>("xtah", "op=11"),
    row<kArmPack, pack<kArmPack>>("pkh"),
    row<kArmExtract, extractField>("sbfx/ubfx"),
    row<kArmInsert, insertField>("bfi/bfc"),
    row<kArmReverse, unary, plain<Op::ByteSwap>>("rev", "op=00"),
    row<kArmReverse, unary, swapInHalves>("rev16", "op=01"),
    row<kArmReverse, unary, plain<Op::BitReverse>>("rbit", "op=10"),
    row<kArmReverse, unary, swapSignedHalf>("revsh", "op=11"),
    row<kArmCount, unary, plain<Op::Clz>>("clz"),
    row<kArmCrc, crc<kArmCrc>>("crc32"),
};
constexpr std::array kWideRows{
    row<kWideExtend, extend, 16>("xtah", "op=00"),
    row<kWideExtend, extendTwoBytes>("xtab16", "op=01"),
    row<kWideExtend, extend, 8>("xtab", "op=10"),
    row<kWidePack, pack<kWidePack>>("pkh"),
    row<kWideExtract, extractField>("sbfx/ubfx"),
    row<kWideInsert, insertField>("bfi/bfc"),
    row<kWideUnary, unary, plain<Op::ByteSwap>>("rev", "op=0100"),
    row<kWideUnary, unary, swapInHalves>("rev16", "op=0101"),
    row<kWideUnary, unary, plain<Op::BitReverse>>("rbit", "op=0110"),
    row<kWideUnary, unary, swapSignedHalf>("revsh", "op=0111"),
    row<kWideUnary, unary, plain<Op::Clz>>("clz", "op=1100"),
    row<kWideCrc, crc<kWideCrc>>("crc32"),
};
constexpr std::array kNarrowRows{
    row<kNarrowExtend, extend, 16>("xth", "op=0"),
    row<kNarrowExtend, extend, 8>("xtb", "op=1"),
    row<kNarrowReverse, unary, plain<Op::ByteSwap>>("rev", "op=00"),
    row<kNarrowReverse, unary, swapInHalves>("rev16", "op=01"),
    row<kNarrowReverse, unary, swapSignedHalf>("revsh", "op=11"),
};
static_assert(noOverlaps(kArmRows) && noOverlaps(kWideRows) && noOverlaps(kNarrowRows));

}  // namespace

Tables bitTables() { return {kArmRows, kWideRows, kNarrowRows}; }

}  // namespace glassbox::arm::a32
