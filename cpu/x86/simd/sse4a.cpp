// AMD APM vol. 4: SSE4a. The manual leaves the upper half of a result undefined, and AMD's CPUs clear it.

#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"

namespace glassbox::x86 {
namespace {

struct Field {
    Value mask;  // Before it is shifted.
    Value position;
};

// The length and the position are two immediates, or else the low bytes of that lane of the source.
Field fieldOf(Vectors& v, unsigned lane) {
    const unsigned last = v.t.operandCount() - 1;
    const Value control = v.t.isImmediate(last)
                              ? v.t.number(static_cast<u8>(v.t.immediate(last - 1)) | v.immediate() << 8)
                              : v.extractLane(v.read(1, kQ)[0], lane);
    const Value unusedBits = v.bitAnd(v.sub(v.t.number(0), control), 63);  // A length of 0 means 64.
    return {v.apply(Op::LShr, v.t.number(~u64{0}), unusedBits), v.bitAnd(v.lshr(control, 8), 63)};
}

Value lowHalfOf(Vectors& v, unsigned index) { return v.extractLane(v.read(index, kQ)[0], 0); }

void extractField(Vectors& v) {
    const Field field = fieldOf(v, 0);
    v.write(v.padded(v.bitAnd(v.apply(Op::LShr, lowHalfOf(v, 0), field.position), field.mask)));
}

void insertField(Vectors& v) {
    const Field field = fieldOf(v, 1);
    const Value kept = v.bitAnd(lowHalfOf(v, 0), v.bitNot(v.apply(Op::Shl, field.mask, field.position)));
    const Value inserted = v.apply(Op::Shl, v.bitAnd(lowHalfOf(v, 1), field.mask), field.position);
    v.write(v.padded(v.bitOr(kept, inserted)));
}

void storeLowest(Vectors& v) { v.write(0, v.read(1, kQ)); }

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_EXTRQ, vector<extractField>},
    Row{ZYDIS_MNEMONIC_INSERTQ, vector<insertField>},
    Row{ZYDIS_MNEMONIC_MOVNTSS, vector<storeLowest>},
    Row{ZYDIS_MNEMONIC_MOVNTSD, vector<storeLowest>},
};

}  // namespace

Rows sse4aRows() { return kRows; }

}  // namespace glassbox::x86
