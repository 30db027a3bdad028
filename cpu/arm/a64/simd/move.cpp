// Arm ARM C4.1: Advanced SIMD copy, permute, extract, table lookup and modified immediate.
#include "cpu/arm/a64/simd/instruction.h"
#include "cpu/arm/a64/simd/tables.h"
#include "cpu/arm/neon/immediate.h"
#include "cpu/arm/neon/permute.h"

namespace glassbox::arm::a64 {
namespace {

using namespace neon;

constexpr Encoding kCopy{"0 x op:1 x 1110000 imm5:5 0 imm4:4 1 xxxxx xxxxx"};
constexpr Encoding kPermute{"0 x 001110 xx 0 rm:5 0 part:1 opcode:2 10 xxxxx xxxxx"};
constexpr Encoding kExtract{"0 q:1 101110 000 rm:5 0 imm4:4 0 xxxxx xxxxx"};
constexpr Encoding kLookup{"0 x 001110 000 rm:5 0 len:2 extend:1 00 xxxxx xxxxx"};
constexpr Encoding kImmediate{"0 q:1 op:1 0111100000 abc:3 cmode:4 01 defgh:5 xxxxx"};

unsigned laneIndex(const Simd& s, Fields<kCopy> f) { return f["imm5"] / (2 * s.lane().bytes()); }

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

void permute(Simd& s, Fields<kPermute> f, Permutation permutation) {
    const Value n = s.n();
    s.write(permutation(s, n, s.read(f["rm"]), f["part"]));
}

void extract(Simd& s, Fields<kExtract> f) {
    const Value n = s.n();
    s.write(s.window(n, s.read(f["rm"]), f["imm4"]));
}

// TBL and TBX.
void tableLookUp(Simd& s, Fields<kLookup> f) {
    const unsigned length = f["len"] + 1;
    const Value indexes = s.t.v(f["rm"], ir::I8x16);
    Vectors table;
    for (unsigned index = 0; index < length; ++index) {
        table[index] = s.t.v((s.rn() + index) % 32, ir::I8x16);
    }
    const Value result =
        lookUp(s, table, length, indexes, f.isSet("extend") ? s.t.v(s.rd(), ir::I8x16) : Value{});
    s.write(s.q() ? result : s.lowHalf(result));
}

// MOVI, MVNI, ORR, BIC and FMOV.
void immediate(Simd& s, Fields<kImmediate> f) {
    const ModifiedImmediate operand{f.isSet("op"), f["cmode"], f["abc"] << 5 | f["defgh"]};
    s.write(operand.result(s, s.type(), operand.combines() ? s.d() : Value{}));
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
    simd<kPermute, kVectors, permute, unzip>("uzp", "opcode=01"),
    simd<kPermute, kVectors, permute, transpose>("trn", "opcode=10"),
    simd<kPermute, kVectors, permute, zip>("zip", "opcode=11"),
    simd<kExtract, k8B, extract>("ext", "q=0 imm4=0xxx"),
    simd<kExtract, k16B, extract>("ext", "q=1"),
    simd<kLookup, kBytes, tableLookUp>("tbl", "extend=0"),
    simd<kLookup, kBytes, tableLookUp>("tbx", "extend=1"),
    simd<kImmediate, kBytes, immediate>("movi", "cmode!=1111"),
    simd<kImmediate, kBytes, immediate>("fmov", "op=0 cmode=1111"),
    simd<kImmediate, k16B, immediate>("fmov", "op=1 cmode=1111"),
};
// clang-format on

}  // namespace

Rows simdMoveRows() { return decoderRows<kTable>(); }

}  // namespace glassbox::arm::a64
