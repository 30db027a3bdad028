// Arm ARM C3.4 and C3.5: addition, comparison, conditional selection, multiplication, division and CRC.

#include <algorithm>

#include "cpu/arm/a64/operands.h"
#include "cpu/arm/a64/tables.h"

namespace glassbox::arm::a64 {
namespace {

constexpr Encoding kPcRelative{"page:1 immlo:2 10000 immhi:s19 rd:5"};
constexpr Encoding kAddImmediate{"sf:1 sub:1 s:1 100010 shifted:1 imm:12 rn:5 rd:5"};
constexpr Encoding kAddShifted{"sf:1 sub:1 s:1 01011 shift:2 0 rm:5 count:6 rn:5 rd:5"};
constexpr Encoding kAddExtended{"sf:1 sub:1 s:1 01011 00 1 rm:5 option:3 count:3 rn:5 rd:5"};
constexpr Encoding kAddWithCarry{"sf:1 sub:1 s:1 11010000 rm:5 000000 rn:5 rd:5"};
constexpr Encoding kConditionalCompare{"sf:1 sub:1 1 11010010 rm:5 cond:4 immediate:1 0 rn:5 0 nzcv:4"};
constexpr Encoding kConditionalSelect{"sf:1 invert:1 0 11010100 rm:5 cond:4 0 increment:1 rn:5 rd:5"};
constexpr Encoding kMultiplyAdd{"sf:1 00 11011 000 rm:5 sub:1 ra:5 rn:5 rd:5"};
constexpr Encoding kMultiplyLong{"1 00 11011 u:1 01 rm:5 sub:1 ra:5 rn:5 rd:5"};
constexpr Encoding kMultiplyHigh{"1 00 11011 u:1 10 rm:5 0 xxxxx rn:5 rd:5"};
constexpr Encoding kDivide{"sf:1 0 0 11010110 rm:5 00001 signed:1 rn:5 rd:5"};
constexpr Encoding kCrc{"sf:1 0 0 11010110 rm:5 010 castagnoli:1 size:2 rn:5 rd:5"};

Flags additionFlags(Translator& t, Value a, Value b) {
    // Adding a small positive number sets the flags as subtracting its negation does, and that form fuses.
    if (const u64 immediate = t.wordConstant(b).value_or(0); immediate != 0) {
        return t.subtractionFlags(a, t.constantLike(b, 0 - immediate));
    }
    const Value sum = t.add(a, b);
    return t.sumFlags(a, b, sum, t.icmp(Predicate::Ult, sum, a));
}

Flags comparisonFlags(Translator& t, bool subtract, Value a, Value b) {
    return subtract ? t.subtractionFlags(a, b) : additionFlags(t, a, b);
}

Value addOrSubtract(Translator& t, bool subtract, Value a, Value b) {
    return t.apply(subtract ? Op::Sub : Op::Add, a, b);
}

enum class Register31 : u8 { Zr, Sp };

// `destination` is what register 31 means when the flags are not set.
template <const Encoding& kFormat>
void finishAdd(Translator& t, Fields<kFormat> f, Value a, Value b, Register31 destination) {
    if (f.isSet("s")) {
        t.setFlags(comparisonFlags(t, f.isSet("sub"), a, b));
    }
    if (f["rd"] != kZr || (!f.isSet("s") && destination == Register31::Sp)) {
        t.setXOrSp(f["rd"], addOrSubtract(t, f.isSet("sub"), a, b));
    }
}

void pcRelative(Translator& t, Fields<kPcRelative> f) {
    const i64 offset = f.signedValue("immhi") * 4 + f["immlo"];
    t.setX(f["rd"], f.isSet("page") ? t.flow().pageAddress(offset * 4096) : t.flow().address(offset));
}

void addImmediate(Translator& t, Fields<kAddImmediate> f) {
    const Type type = registerType(f["sf"]);
    const u64 immediate = f["imm"] << (12 * f["shifted"]);
    const Value a = t.xOrSp(f["rn"], type);
    if (!f.isSet("s")) {
        return t.setXOrSp(f["rd"], t.add(a, f.isSet("sub") ? 0 - immediate : immediate));
    }
    finishAdd(t, f, a, t.constant(type, immediate), Register31::Sp);
}

void addShifted(Translator& t, Fields<kAddShifted> f) {
    const Type type = registerType(f["sf"]);
    if (f["shift"] == kRotateRight || f["count"] >= type.bits()) {
        return t.undefined();
    }
    const Value a = t.x(f["rn"], type);
    finishAdd(t, f, a, shiftedRegister(t, type, f["rm"], f["shift"], f["count"]), Register31::Zr);
}

void addExtended(Translator& t, Fields<kAddExtended> f) {
    if (f["count"] > 4) {
        return t.undefined();
    }
    const Type type = registerType(f["sf"]);
    const Value a = t.xOrSp(f["rn"], type);
    finishAdd(t, f, a, extendedRegister(t, type, f["rm"], f["option"], f["count"]), Register31::Sp);
}

void addWithCarry(Translator& t, Fields<kAddWithCarry> f) {
    const Type type = registerType(f["sf"]);
    const Value a = t.x(f["rn"], type);
    const Value m = t.x(f["rm"], type);
    t.setX(f["rd"], t.addWithCarry(a, f.isSet("sub") ? t.bitNot(m) : m, f.isSet("s")));
}

// Flags that all come from one comparison fuse with conditions and are cheap to store. So a failed condition
// picks other operands, whose flags are as near to `nzcv` as a subtraction's can be.
void compareIf(Translator& t, Value condition, Value a, Value b, unsigned nzcv) {
    struct Pair {
        i64 a, b;
        unsigned nzcv;
    };
    const i64 least = signExtend(u64{1} << (t.typeOf(a).bits() - 1), t.typeOf(a).bits());
    const std::initializer_list<Pair> pairs{{0, 0, 0b0110},    {1, 0, 0b0010},  {0, 1, 0b1000},
                                            {0, -1, 0b0000},   {-1, 0, 0b1010}, {least, 1, 0b0011},
                                            {0, least, 0b1001}};
    const Pair nearest = *std::ranges::min_element(
        pairs, {}, [&](const Pair& pair) { return std::popcount(pair.nzcv ^ nzcv); });
    const Value left = t.select(condition, a, t.constantLike(a, nearest.a));
    const Value right = t.select(condition, b, t.constantLike(b, nearest.b));
    t.setFlagsIf(condition, t.subtractionFlags(left, right), nzcv, ~(nearest.nzcv ^ nzcv));
}

void conditionalCompare(Translator& t, Fields<kConditionalCompare> f) {
    const Type type = registerType(f["sf"]);
    const Value condition = t.condition(f["cond"]);
    const Value a = t.x(f["rn"], type);
    const Value b = f.isSet("immediate") ? t.constant(type, f["rm"]) : t.x(f["rm"], type);
    if (f.isSet("sub")) {
        return compareIf(t, condition, a, b, f["nzcv"]);
    }
    t.setFlagsIf(condition, additionFlags(t, a, b), f["nzcv"]);
}

void conditionalSelect(Translator& t, Fields<kConditionalSelect> f) {
    const Type type = registerType(f["sf"]);
    const bool invert = f.isSet("invert");
    const bool increment = f.isSet("increment");
    const Value condition = t.condition(f["cond"]);
    if (f["rn"] == kZr && f["rm"] == kZr && invert != increment) {  // CSET and CSETM
        const Value one = t.zext(type, t.bitNot(condition));
        return t.setX(f["rd"], invert ? t.neg(one) : one);
    }
    Value otherwise = t.x(f["rm"], type);
    if (invert) {
        otherwise = increment ? t.neg(otherwise) : t.bitNot(otherwise);
    } else if (increment) {
        otherwise = t.add(otherwise, 1);
    }
    t.setX(f["rd"], t.select(condition, t.x(f["rn"], type), otherwise));
}

template <const Encoding& kFormat>
void accumulate(Translator& t, Fields<kFormat> f, Value a, Value b) {
    const Value product = t.mul(a, b);
    const bool plain = f["ra"] == kZr && !f.isSet("sub");
    t.setX(f["rd"], plain ? product : addOrSubtract(t, f.isSet("sub"), t.x(f["ra"], t.typeOf(a)), product));
}

void multiplyAdd(Translator& t, Fields<kMultiplyAdd> f) {
    const Type type = registerType(f["sf"]);
    const Value a = t.x(f["rn"], type);
    accumulate(t, f, a, t.x(f["rm"], type));
}

void multiplyLong(Translator& t, Fields<kMultiplyLong> f, Op widen) {
    const Value a = t.emit(widen, I64, {t.x(f["rn"], I32)});
    accumulate(t, f, a, t.emit(widen, I64, {t.x(f["rm"], I32)}));
}

void multiplyHigh(Translator& t, Fields<kMultiplyHigh> f, Op op) {
    const Value a = t.x(f["rn"]);
    t.setX(f["rd"], t.apply(op, a, t.x(f["rm"])));
}

void divide(Translator& t, Fields<kDivide> f, Op op) {
    const Type type = registerType(f["sf"]);
    const Value dividend = t.x(f["rn"], type);
    t.setX(f["rd"], t.apply(op, dividend, t.x(f["rm"], type)));
}

void crc(Translator& t, Fields<kCrc> f) {
    if (f.isSet("sf") != (f["size"] == 3)) {
        return t.undefined();
    }
    const Value data = t.x(f["rm"], intType(8 << f["size"]));
    t.setX(f["rd"], t.crc(t.x(f["rn"], I32), data, f.isSet("castagnoli")));
}

constexpr std::array kRows{
    row<kPcRelative, pcRelative>("adr"),
    row<kAddImmediate, addImmediate>("add/sub (immediate)"),
    row<kAddShifted, addShifted>("add/sub (shifted)"),
    row<kAddExtended, addExtended>("add/sub (extended)"),
    row<kAddWithCarry, addWithCarry>("adc/sbc"),
    row<kConditionalCompare, conditionalCompare>("ccmn/ccmp"),
    row<kConditionalSelect, conditionalSelect>("csel/csinc/csinv/csneg"),
    row<kMultiplyAdd, multiplyAdd>("madd/msub"),
    row<kMultiplyLong, multiplyLong, Op::SExt>("smaddl/smsubl", "u=0"),
    row<kMultiplyLong, multiplyLong, Op::ZExt>("umaddl/umsubl", "u=1"),
    row<kMultiplyHigh, multiplyHigh, Op::SMulHigh>("smulh", "u=0"),
    row<kMultiplyHigh, multiplyHigh, Op::UMulHigh>("umulh", "u=1"),
    row<kDivide, divide, Op::UDiv>("udiv", "signed=0"),
    row<kDivide, divide, Op::SDiv>("sdiv", "signed=1"),
    row<kCrc, crc>("crc32", "castagnoli=0"),
    row<kCrc, crc>("crc32c", "castagnoli=1"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows arithmeticRows() { return kRows; }

}  // namespace glassbox::arm::a64
