// Arm ARM F4.1: Advanced SIMD modified immediates, extraction, table lookup and duplication of a scalar.
#include "cpu/arm/a32/simd/instruction.h"
#include "cpu/arm/a32/simd/tables.h"
#include "cpu/arm/neon/immediate.h"
#include "cpu/arm/neon/permute.h"

namespace glassbox::arm::a32 {
namespace {

using namespace neon;

constexpr Encoding kImmediate{"1111001 i:1 1 x 000 imm3:3 vd:4 cmode:4 0 q:1 op:1 1 imm4:4"};
constexpr Encoding kExtract{"111100101 x 11 vn:4 vd:4 imm4:4 x q:1 x 0 vm:4"};
constexpr Encoding kLookup{"111100111 x 11 xxxx xxxx 10 len:2 x extend:1 x 0 xxxx"};
constexpr Encoding kDuplicate{"111100111 x 11 imm4:4 vd:4 11000 q:1 x 0 xxxx"};

// VMOV, VMVN, VORR and VBIC.
void immediate(Instruction& s, Fields<kImmediate> f) {
    const ModifiedImmediate operand{f.isSet("op"), f["cmode"], f["i"] << 7 | f["imm3"] << 4 | f["imm4"]};
    s.write(operand.result(s, s.type(), operand.combines() ? s.d() : Value{}));
}

void extract(Instruction& s, Fields<kExtract> f) {
    const Value n = s.n();
    s.write(s.window(n, s.m(), f["imm4"]));
}

// VTBL and VTBX.
void tableLookUp(Instruction& s, Fields<kLookup> f) {
    const unsigned first = s.vn().numberFor(s.type());
    const unsigned length = f["len"] + 1;
    if (first + length > 32) {
        return s.t.unpredictable();
    }
    Vectors table;
    for (unsigned index = 0; index < length; ++index) {
        table[index] = readExtension(s, s.type(), first + index);
    }
    const Value indexes = s.m();
    s.write(lookUp(s, table, length, indexes, f.isSet("extend") ? s.d() : Value{}));
}

void duplicate(Instruction& s, Fields<kDuplicate> f) {
    s.write(broadcastElement(s, s.type(), {s.vm().numberFor(ir::F64), f["imm4"] / (2 * s.lane().bytes())}));
}

constexpr std::array kRows{
    simd<kImmediate, k8, immediate>("vmov.i (immediate)", "cmode!=1111"),
    simd<kImmediate, k8, immediate>("vmov.f (immediate)", "cmode=1111 op=0"),
    simd<kExtract, k8, extract>("vext", "q=0 imm4=0xxx"),
    simd<kExtract, k8, extract>("vext", "q=1"),
    simd<kLookup, k8, tableLookUp>("vtbl", "extend=0"),
    simd<kLookup, k8, tableLookUp>("vtbx", "extend=1"),
    simd<kDuplicate, k8, duplicate>("vdup (scalar)", "imm4=xxx1"),
    simd<kDuplicate, k16, duplicate>("vdup (scalar)", "imm4=xx10"),
    simd<kDuplicate, k32, duplicate>("vdup (scalar)", "imm4=x100"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows simdMoveRows() { return kRows; }

}  // namespace glassbox::arm::a32
