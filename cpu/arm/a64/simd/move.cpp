// Arm ARM C4.1: Advanced SIMD copy, permute, extract, table lookup and modified immediate.
#include "cpu/arm/a64/simd/instruction.h"
#include "cpu/arm/a64/simd/tables.h"
#include "cpu/arm/neon/floating.h"

namespace glassbox::arm::a64 {
namespace {

using namespace neon;

constexpr Encoding kCopy{"0 x op:1 x 1110000 imm5:5 0 imm4:4 1 xxxxx xxxxx"};
constexpr Encoding kPermute{"0 x 001110 xx 0 rm:5 0 part:1 opcode:2 10 xxxxx xxxxx"};
constexpr Encoding kExtract{"0 q:1 101110 000 rm:5 0 imm4:4 0 xxxxx xxxxx"};
constexpr Encoding kLookup{"0 x 001110 000 rm:5 0 len:2 extend:1 00 xxxxx xxxxx"};
constexpr Encoding kImmediate{"0 q:1 op:1 0111100000 abc:3 cmode:4 01 defgh:5 xxxxx"};

unsigned laneIndex(const Simd& s, Fields<kCopy> f) { return f["imm5"] / (2 * s.lane().bytes()); }

// As floats, lanes that only move stay out of the host's general registers.
Type movable(Type type) { return type.laneBits() < 32 ? type : ir::floatType(type.laneBits(), type.lanes()); }

void duplicateElement(Simd& s, Fields<kCopy> f) {
    s.write(s.broadcast(movable(s.type()), s.t.v(s.rn(), movable(s.whole())), laneIndex(s, f)));
}

void duplicateGeneral(Simd& s, Fields<kCopy>) { s.write(s.splat(s.type().lanes(), s.t.x(s.rn(), s.lane()))); }

void toGeneral(Simd& s, Fields<kCopy> f, bool isSigned) {
    const Value lane = s.extractLane(s.t.v(s.rn(), s.whole()), laneIndex(s, f));
    s.t.setX(s.rd(), isSigned ? s.sext(s.q() ? I64 : I32, lane) : lane);
}

void insertGeneral(Simd& s, Fields<kCopy> f) {
    const Value lane = s.t.x(s.rn(), s.lane());
    s.write(s.insertLane(s.d(), laneIndex(s, f), lane));
}

void insertElement(Simd& s, Fields<kCopy> f) {
    const Value lane = s.extractLane(s.t.v(s.rn(), movable(s.whole())), f["imm4"] / s.lane().bytes());
    s.write(s.insertLane(s.t.v(s.rd(), movable(s.whole())), laneIndex(s, f), lane));
}

// UZP, TRN and ZIP.
void permute(Simd& s, Fields<kPermute> f) {
    const unsigned lanes = s.type().lanes();
    const unsigned part = f["part"];
    const Value n = s.n();
    const Value m = s.read(f["rm"]);
    switch (f["opcode"]) {
        case 1: return s.write(s.unzip(n, m, part));
        case 2: return s.write(s.gather(n, m, [=](unsigned i) { return i % 2 * lanes + i / 2 * 2 + part; }));
        default:
            return s.write(
                s.gather(n, m, [=](unsigned i) { return i % 2 * lanes + (i + part * lanes) / 2; }));
    }
}

void extract(Simd& s, Fields<kExtract> f) {
    const Value n = s.n();
    s.write(s.window(n, s.read(f["rm"]), f["imm4"]));
}

// TBL and TBX. A shuffle takes two registers of the table, and gives zero for an index outside them.
void lookUp(Simd& s, Fields<kLookup> f) {
    const unsigned length = f["len"] + 1;
    const Value indexes = s.t.v(f["rm"], ir::I8x16);
    const auto lookUpPair = [&](unsigned first) {
        const Value low = s.t.v((s.rn() + first) % 32, ir::I8x16);
        const Value high = first + 1 < length ? s.t.v((s.rn() + first + 1) % 32, ir::I8x16) : s.zeroLike(low);
        return s.apply(Op::Shuffle, low, high, s.add(indexes, 0 - u64{16} * first));
    };
    Value result = lookUpPair(0);
    if (length > 2) {
        result = s.bitOr(result, lookUpPair(2));
    }
    if (f.isSet("extend")) {
        const Value outside = s.laneCmp(Predicate::Uge, indexes, s.constantLike(indexes, 16 * length));
        result = s.bitOr(result, s.bitAnd(s.t.v(s.rd(), ir::I8x16), outside));
    }
    s.write(s.q() ? result : s.lowHalf(result));
}

// AdvSIMDExpandImm().
Value expandImmediate(Simd& s, Fields<kImmediate> f) {
    const u64 byte = f["abc"] << 5 | f["defgh"];
    const unsigned cmode = f["cmode"];
    const auto fill = [&](unsigned bits, u64 lane) {
        return s.bitcast(s.type(), s.constant(intType(bits, s.type().bits() / bits), lane));
    };
    if (cmode < 0b1000) {
        return fill(32, byte << (cmode / 2 * 8));
    }
    if (cmode < 0b1100) {
        return fill(16, byte << (cmode / 2 % 2 * 8));
    }
    if (cmode < 0b1110) {
        const unsigned ones = cmode == 0b1100 ? 8 : 16;
        return fill(32, byte << ones | lowMask(ones));
    }
    if (cmode == 0b1111) {
        const Type type = f.isSet("op") ? ir::F64 : ir::F32;
        return fill(type.bits(), expandFloatImmediate(type, byte));
    }
    if (!f.isSet("op")) {
        return fill(8, byte);
    }
    u64 mask = 0;
    for (unsigned bit = 0; bit < 8; ++bit) {
        mask |= bitSet(byte, bit) ? u64{0xff} << (8 * bit) : 0;
    }
    return fill(64, mask);
}

// MOVI, MVNI, ORR, BIC and FMOV.
void immediate(Simd& s, Fields<kImmediate> f) {
    const bool inverts = f.isSet("op") && f["cmode"] < 0b1110;
    const bool combines = f["cmode"] < 0b1100 && bitSet(f["cmode"], 0);
    const Value expanded = expandImmediate(s, f);
    const Value value = inverts ? s.bitNot(expanded) : expanded;
    s.write(combines ? s.apply(inverts ? Op::And : Op::Or, s.d(), value) : value);
}

constexpr Forms kWholeVectors = k16B | k8H | k4S | k2D;

// clang-format off
constexpr std::array kTable{
    simd<kCopy, kSizeInImm5 | kAllForms, duplicateElement>("dup", "op=0 imm4=0000"),
    simd<kCopy, kSizeInImm5 | kVectors, duplicateGeneral>("dup", "op=0 imm4=0001"),
    simd<kCopy, kSizeInImm5 | kWholeVectors, insertGeneral>("ins", "op=0 imm4=0011"),
    simd<kCopy, kSizeInImm5 | kWholeVectors, insertElement>("ins", "op=1"),
    simd<kCopy, kSizeInImm5 | kBytes | kHalves | k4S, toGeneral, true>("smov", "op=0 imm4=0101"),
    simd<kCopy, kSizeInImm5 | k8B | k4H | k2S | k2D, toGeneral, false>("umov", "op=0 imm4=0111"),
    simd<kPermute, kVectors, permute>("uzp", "opcode=01"),
    simd<kPermute, kVectors, permute>("trn", "opcode=10"),
    simd<kPermute, kVectors, permute>("zip", "opcode=11"),
    simd<kExtract, k8B, extract>("ext", "q=0 imm4=0xxx"),
    simd<kExtract, k16B, extract>("ext", "q=1"),
    simd<kLookup, kBytes, lookUp>("tbl", "extend=0"),
    simd<kLookup, kBytes, lookUp>("tbx", "extend=1"),
    simd<kImmediate, kBytes, immediate>("movi", "cmode!=1111"),
    simd<kImmediate, kBytes, immediate>("fmov", "op=0 cmode=1111"),
    simd<kImmediate, k16B, immediate>("fmov", "op=1 cmode=1111"),
};
// clang-format on

}  // namespace

Rows simdMoveRows() { return decoderRows<kTable>(); }

}  // namespace glassbox::arm::a64
