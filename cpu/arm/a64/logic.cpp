// Arm ARM C3.4 and C3.5: logical operations, moves, shifts, bitfields and bit counts.

#include "cpu/arm/a64/operands.h"
#include "cpu/arm/a64/tables.h"

namespace glassbox::arm::a64 {
namespace {

constexpr Encoding kLogicalImmediate{"sf:1 opc:2 100100 n:1 immr:6 imms:6 rn:5 rd:5"};
constexpr Encoding kLogicalShifted{"sf:1 opc:2 01010 shift:2 invert:1 rm:5 count:6 rn:5 rd:5"};
constexpr Encoding kMoveWide{"sf:1 opc:2 100101 hw:2 imm:16 rd:5"};
constexpr Encoding kBitfield{"sf:1 opc:2 100110 n:1 immr:6 imms:6 rn:5 rd:5"};
constexpr Encoding kExtract{"sf:1 00 100111 n:1 0 rm:5 lsb:6 rn:5 rd:5"};
constexpr Encoding kShiftVariable{"sf:1 0 0 11010110 rm:5 0010 shift:2 rn:5 rd:5"};
constexpr Encoding kOneSource{"sf:1 1 0 11010110 00000 000 opcode:3 rn:5 rd:5"};

constexpr unsigned kOrr = 1;
constexpr unsigned kAnds = 3;

Value logical(Translator& t, unsigned opc, Value a, Value b) {
    constexpr std::array kOperations{Op::And, Op::Or, Op::Xor, Op::And};
    const Value result = t.apply(kOperations[opc], a, b);
    if (opc == kAnds) {
        const Value zero = t.constantLike(result, 0);
        const Value no = t.boolean(false);
        t.setFlags({t.icmp(Predicate::Negative, result, zero), t.icmp(Predicate::Eq, result, zero), no, no});
    }
    return result;
}

// Arm ARM J1: DecodeBitMasks(). A rotated run of ones, repeated; empty for a reserved encoding.
std::optional<u64> repeatedMask(unsigned n, unsigned immr, unsigned imms) {
    const unsigned period = std::bit_floor(n << 6 | (~imms & 0x3f));
    const unsigned ones = (imms & (period - 1)) + 1;
    if (period < 2 || ones == period) {
        return std::nullopt;
    }
    return std::rotr(lowMask(ones) * (~u64{0} / lowMask(period)), static_cast<int>(immr));
}

void logicalImmediate(Translator& t, Fields<kLogicalImmediate> f) {
    const std::optional<u64> mask = repeatedMask(f["n"], f["immr"], f["imms"]);
    if (!mask || f["n"] > f["sf"]) {
        return t.undefined();
    }
    const Type type = registerType(f["sf"]);
    const Value a = t.x(f["rn"], type);
    const Value result = logical(t, f["opc"], a, t.constant(type, *mask));
    if (f["opc"] == kAnds) {
        t.setX(f["rd"], result);
    } else {
        t.setXOrSp(f["rd"], result);
    }
}

void logicalShifted(Translator& t, Fields<kLogicalShifted> f) {
    const Type type = registerType(f["sf"]);
    if (f["count"] >= type.bits()) {
        return t.undefined();
    }
    const Value m = shiftedRegister(t, type, f["rm"], f["shift"], f["count"]);
    const Value b = f.isSet("invert") ? t.bitNot(m) : m;
    const bool isMove = f["opc"] == kOrr && f["rn"] == kZr;
    t.setX(f["rd"], isMove ? b : logical(t, f["opc"], t.x(f["rn"], type), b));
}

enum class Background : u8 { Ones, Zeros, Destination };

void moveWide(Translator& t, Fields<kMoveWide> f, Background background) {
    const Type type = registerType(f["sf"]);
    const unsigned position = 16 * f["hw"];
    if (position >= type.bits()) {
        return t.undefined();
    }
    const u64 bits = u64{f["imm"]} << position;
    if (background == Background::Destination) {
        const Value kept = t.bitAnd(t.x(f["rd"], type), ~(lowMask(16) << position));
        return t.setX(f["rd"], t.bitOr(kept, t.constant(type, bits)));
    }
    t.setX(f["rd"], t.constant(I64, (background == Background::Ones ? ~bits : bits) & lowMask(type.bits())));
}

// What a bitfield instruction moves: `width` bits, from bit `from` to bit `to`. One of the two is 0.
struct BitRange {
    unsigned from, to, width;
};

Value zeroFilled(Translator& t, Value source, BitRange range) {
    const bool shiftClearsTop = range.from + range.to + range.width == t.typeOf(source).bits();
    const Value low = t.lshr(source, range.from);
    return t.shl(shiftClearsTop ? low : t.bitAnd(low, lowMask(range.width)), range.to);
}

Value signFilled(Translator& t, Value source, BitRange range) {
    const Type type = t.typeOf(source);
    if (range.from == 0 && range.width >= 8 && std::has_single_bit(range.width)) {
        return t.shl(t.sext(type, t.trunc(intType(range.width), source)), range.to);
    }
    const Value atTop = t.shl(source, type.bits() - range.from - range.width);
    return t.shl(t.ashr(atTop, type.bits() - range.width), range.to);
}

enum class Fill : u8 { Sign, Destination, Zeros };

void bitfield(Translator& t, Fields<kBitfield> f, Fill fill) {
    const Type type = registerType(f["sf"]);
    const unsigned rotation = f["immr"];
    const unsigned top = f["imms"];
    if (f["n"] != f["sf"] || rotation >= type.bits() || top >= type.bits()) {
        return t.undefined();
    }
    const BitRange range = top >= rotation ? BitRange{rotation, 0, top - rotation + 1}
                                           : BitRange{0, type.bits() - rotation, top + 1};
    const Value source = t.x(f["rn"], type);
    Value result = fill == Fill::Sign ? signFilled(t, source, range) : zeroFilled(t, source, range);
    if (fill == Fill::Destination) {
        result = t.bitOr(t.bitAnd(t.x(f["rd"], type), ~(lowMask(range.width) << range.to)), result);
    }
    t.setX(f["rd"], result);
}

void extract(Translator& t, Fields<kExtract> f) {
    const Type type = registerType(f["sf"]);
    const unsigned lsb = f["lsb"];
    if (f["n"] != f["sf"] || lsb >= type.bits()) {
        return t.undefined();
    }
    const Value low = t.x(f["rm"], type);
    if (f["rn"] == f["rm"] || lsb == 0) {
        return t.setX(f["rd"], t.rotr(low, lsb));
    }
    const Value upperPart = t.shl(t.x(f["rn"], type), type.bits() - lsb);
    t.setX(f["rd"], t.bitOr(upperPart, t.lshr(low, lsb)));
}

void shiftVariable(Translator& t, Fields<kShiftVariable> f) {
    const Type type = registerType(f["sf"]);
    const Value value = t.x(f["rn"], type);
    t.setX(f["rd"], shiftBy(t, f["shift"], value, t.x(f["rm"], type)));
}

void oneSource(Translator& t, Fields<kOneSource> f, Op op) {
    t.setX(f["rd"], t.apply(op, t.x(f["rn"], registerType(f["sf"]))));
}

void reverseInHalfwords(Translator& t, Fields<kOneSource> f) {
    constexpr u64 kLowBytes = 0x00ff00ff00ff00ff;
    const Value value = t.x(f["rn"], registerType(f["sf"]));
    const Value raised = t.shl(t.bitAnd(value, kLowBytes), 8);
    t.setX(f["rd"], t.bitOr(raised, t.bitAnd(t.lshr(value, 8), kLowBytes)));
}

void reverseInWords(Translator& t, Fields<kOneSource> f) {
    t.setX(f["rd"], t.rotr(t.apply(Op::ByteSwap, t.x(f["rn"])), 32));
}

void countLeadingSignBits(Translator& t, Fields<kOneSource> f) {
    const Value value = t.x(f["rn"], registerType(f["sf"]));
    const Value changes = t.bitXor(value, t.ashr(value, 1));
    t.setX(f["rd"], t.add(t.apply(Op::Clz, changes), ~u64{0}));
}

constexpr std::array kRows{
    row<kLogicalImmediate, logicalImmediate>("and/orr/eor (immediate)"),
    row<kLogicalShifted, logicalShifted>("and/orr/eor (shifted)"),
    row<kMoveWide, moveWide, Background::Ones>("movn", "opc=00"),
    row<kMoveWide, moveWide, Background::Zeros>("movz", "opc=10"),
    row<kMoveWide, moveWide, Background::Destination>("movk", "opc=11"),
    row<kBitfield, bitfield, Fill::Sign>("sbfm", "opc=00"),
    row<kBitfield, bitfield, Fill::Destination>("bfm", "opc=01"),
    row<kBitfield, bitfield, Fill::Zeros>("ubfm", "opc=10"),
    row<kExtract, extract>("extr"),
    row<kShiftVariable, shiftVariable>("lslv/lsrv/asrv/rorv"),
    row<kOneSource, oneSource, Op::BitReverse>("rbit", "opcode=000"),
    row<kOneSource, reverseInHalfwords>("rev16", "opcode=001"),
    row<kOneSource, oneSource, Op::ByteSwap>("rev (w)", "sf=0 opcode=010"),
    row<kOneSource, reverseInWords>("rev32", "sf=1 opcode=010"),
    row<kOneSource, oneSource, Op::ByteSwap>("rev (x)", "sf=1 opcode=011"),
    row<kOneSource, oneSource, Op::Clz>("clz", "opcode=100"),
    row<kOneSource, countLeadingSignBits>("cls", "opcode=101"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows logicRows() { return kRows; }

}  // namespace glassbox::arm::a64
