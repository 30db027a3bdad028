// Integer arithmetic, logic and cryptography on vectors.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"

namespace glassbox::x86 {
namespace {

void binary(Vectors& v, Op op, Lanes lanes) {
    v.combine(lanes, [&](Value a, Value b, unsigned) { return v.apply(op, a, b); });
}

void unary(Vectors& v, Op op, Lanes lanes) {
    v.transform(lanes, [&](Value a, unsigned) { return v.apply(op, a); });
}

void andNot(Vectors& v) {
    v.combine(kQ, [&](Value a, Value b, unsigned) { return v.bitAnd(b, v.bitNot(a)); });
}

void compare(Vectors& v, Predicate predicate, Lanes lanes) {
    v.combine(lanes, [&](Value a, Value b, unsigned) { return v.laneCmp(predicate, a, b); });
}

void horizontal(Vectors& v, Op op, Lanes lanes) {
    v.combine(lanes, [&](Value a, Value b, unsigned) {
        const Value even = v.unzip(a, b, 0);
        return v.apply(op, even, v.unzip(a, b, 1));
    });
}

void applySign(Vectors& v, Lanes lanes) {
    v.combine(lanes, [&](Value a, Value b, unsigned) {
        const Value negative = v.laneCmp(Predicate::Slt, b, v.zero(lanes));
        const Value flipped = v.sub(v.bitXor(a, negative), negative);
        return v.bitAnd(flipped, v.bitNot(v.laneCmp(Predicate::Eq, b, v.zero(lanes))));
    });
}

// Unlike the IR's, a count does not wrap: one that is too large shifts everything out.
void shift(Vectors& v, Op op, Lanes lanes) {
    const unsigned last = v.t.operandCount() - 1;
    const Halves source = v.read(last - 1, lanes);
    const Value count =
        v.t.isImmediate(last) ? v.constant(I64, v.immediate()) : v.extractLane(v.read(last, kQ)[0], 0);
    const auto everyLane = [&](Value word) {
        return v.splat(lanes.count(), v.trunc(lanes.type().lane(), word));
    };
    const Value counts = everyLane(v.apply(Op::UMin, count, v.constant(I64, lanes.bits - 1)));
    const bool neverClears = op == Op::AShr || v.wordConstant(count).value_or(lanes.bits) < lanes.bits;
    v.writeEach([&](unsigned half) {
        const Value shifted = v.apply(op, source[half], counts);
        return neverClears
                   ? shifted
                   : v.bitAnd(shifted, everyLane(v.sext(I64, v.icmp(Predicate::Ult, count, lanes.bits))));
    });
}

void shiftEachLane(Vectors& v, Op op, Lanes lanes) {
    v.combine(lanes, [&](Value a, Value counts, unsigned) {
        const Value most = v.constantLike(a, lanes.bits - 1);
        if (op == Op::AShr) {
            return v.apply(op, a, v.apply(Op::UMin, counts, most));
        }
        const Value shifted = v.apply(op, a, counts);
        return v.bitAnd(shifted, v.laneCmp(Predicate::Ule, counts, most));
    });
}

void slidingDistances(Vectors& v) {
    v.combine(kB, [&](Value a, Value b, unsigned half) {
        const unsigned control = v.immediate() >> 3 * half;
        Value sum = v.zero(kW);
        for (unsigned byte = 0; byte < 4; ++byte) {
            const Value x = v.window(a, a, (control & 4) + byte);
            const Value y = v.broadcast(b, control % 4 * 4 + byte);
            const Value larger = v.apply(Op::UMax, x, y);
            sum = v.add(sum, v.zext(kW.type(), v.lowHalf(v.sub(larger, v.apply(Op::UMin, x, y)))));
        }
        return sum;
    });
}

void findLeastWord(Vectors& v) {
    v.transform(kW, [&](Value a, unsigned) {
        Value least = a;
        for (const unsigned distance : {4, 2, 1}) {
            least = v.apply(Op::UMin, least, v.window(least, least, distance));
        }
        const Value matches = v.as(kB, v.laneCmp(Predicate::Eq, a, least));
        const Value position = v.lshr(v.apply(Op::Ctz, v.emit(Op::SignBits, I32, {matches})), 1);
        return v.insertLane(v.blend(v.zero(kW), least, 1), 1, v.trunc(I16, position));
    });
}

// PTEST looks at every bit, and its kin at the signs of their lanes.
void test(Vectors& v, Lanes lanes) {
    const Halves a = v.read(0, lanes);
    const Halves b = v.read(1, lanes);
    const auto noneInCommon = [&](bool invertsFirst) {
        const auto common = [&](unsigned half) {
            return v.bitAnd(b[half], invertsFirst ? v.bitNot(a[half]) : a[half]);
        };
        const Value low = common(0);
        const Value bits = a[1] ? v.bitOr(low, common(1)) : low;
        const Value signs = lanes.bits == 8 ? v.laneCmp(Predicate::Ne, bits, v.zero(lanes)) : bits;
        return v.icmp(Predicate::Eq, v.emit(Op::SignBits, I32, {signs}), 0);
    };
    const Value zf = noneInCommon(false);
    const Value cf = noneInCommon(true);
    const Value clear = v.boolean(false);
    v.t.setFlags({.cf = cf, .pf = clear, .af = clear, .zf = zf, .sf = clear, .of = clear});
}

// The last round has no `mix`.
void aesRound(Vectors& v, Op substitute, Op mix) {
    v.combine(kD, [&](Value state, Value key, unsigned) {
        const Value substituted = v.apply(substitute, state);
        return v.bitXor(mix == Op::Nop ? substituted : v.apply(mix, substituted), key);
    });
}

void aesKeyAssist(Vectors& v) {
    v.transform(kD, [&](Value a, unsigned) {
        // With all columns alike, ShiftRows does nothing.
        const Value first = v.apply(Op::AesSub, v.broadcast(a, 1));
        const Value words = v.blend(first, v.apply(Op::AesSub, v.broadcast(a, 3)), 0b1100);
        const Value rotated = v.rotr(words, 8);
        return v.blend(words, v.bitXor(rotated, v.constantLike(a, v.immediate())), 0b1010);
    });
}

void carrylessMultiply(Vectors& v) {
    v.combine(kQ, [&](Value a, Value b, unsigned) {
        const unsigned lane = bitField(v.immediate(), 0, 1);
        const unsigned other = bitField(v.immediate(), 4, 1);
        return v.emit(Op::ClMulWide, ir::I64x2, {a, other == lane ? b : v.broadcast(b, other)}, lane);
    });
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_PADDB, vector<binary, Op::Add, kB>},
    Row{ZYDIS_MNEMONIC_PADDW, vector<binary, Op::Add, kW>},
    Row{ZYDIS_MNEMONIC_PADDD, vector<binary, Op::Add, kD>},
    Row{ZYDIS_MNEMONIC_PADDQ, vector<binary, Op::Add, kQ>},
    Row{ZYDIS_MNEMONIC_PSUBB, vector<binary, Op::Sub, kB>},
    Row{ZYDIS_MNEMONIC_PSUBW, vector<binary, Op::Sub, kW>},
    Row{ZYDIS_MNEMONIC_PSUBD, vector<binary, Op::Sub, kD>},
    Row{ZYDIS_MNEMONIC_PSUBQ, vector<binary, Op::Sub, kQ>},
    Row{ZYDIS_MNEMONIC_PADDSB, vector<binary, Op::SAddSat, kB>},
    Row{ZYDIS_MNEMONIC_PADDSW, vector<binary, Op::SAddSat, kW>},
    Row{ZYDIS_MNEMONIC_PADDUSB, vector<binary, Op::UAddSat, kB>},
    Row{ZYDIS_MNEMONIC_PADDUSW, vector<binary, Op::UAddSat, kW>},
    Row{ZYDIS_MNEMONIC_PSUBSB, vector<binary, Op::SSubSat, kB>},
    Row{ZYDIS_MNEMONIC_PSUBSW, vector<binary, Op::SSubSat, kW>},
    Row{ZYDIS_MNEMONIC_PSUBUSB, vector<binary, Op::USubSat, kB>},
    Row{ZYDIS_MNEMONIC_PSUBUSW, vector<binary, Op::USubSat, kW>},
    Row{ZYDIS_MNEMONIC_PAVGB, vector<binary, Op::UAverage, kB>},
    Row{ZYDIS_MNEMONIC_PAVGW, vector<binary, Op::UAverage, kW>},
    Row{ZYDIS_MNEMONIC_PMINSB, vector<binary, Op::SMin, kB>},
    Row{ZYDIS_MNEMONIC_PMINSW, vector<binary, Op::SMin, kW>},
    Row{ZYDIS_MNEMONIC_PMINSD, vector<binary, Op::SMin, kD>},
    Row{ZYDIS_MNEMONIC_PMINUB, vector<binary, Op::UMin, kB>},
    Row{ZYDIS_MNEMONIC_PMINUW, vector<binary, Op::UMin, kW>},
    Row{ZYDIS_MNEMONIC_PMINUD, vector<binary, Op::UMin, kD>},
    Row{ZYDIS_MNEMONIC_PMAXSB, vector<binary, Op::SMax, kB>},
    Row{ZYDIS_MNEMONIC_PMAXSW, vector<binary, Op::SMax, kW>},
    Row{ZYDIS_MNEMONIC_PMAXSD, vector<binary, Op::SMax, kD>},
    Row{ZYDIS_MNEMONIC_PMAXUB, vector<binary, Op::UMax, kB>},
    Row{ZYDIS_MNEMONIC_PMAXUW, vector<binary, Op::UMax, kW>},
    Row{ZYDIS_MNEMONIC_PMAXUD, vector<binary, Op::UMax, kD>},
    Row{ZYDIS_MNEMONIC_PMULLW, vector<binary, Op::Mul, kW>},
    Row{ZYDIS_MNEMONIC_PMULLD, vector<binary, Op::Mul, kD>},
    Row{ZYDIS_MNEMONIC_PMULHW, vector<binary, Op::SMulHigh, kW>},
    Row{ZYDIS_MNEMONIC_PMULHUW, vector<binary, Op::UMulHigh, kW>},
    Row{ZYDIS_MNEMONIC_PMULHRSW, vector<binary, Op::SMulRound, kW>},
    Row{ZYDIS_MNEMONIC_PMULUDQ, vector<binary, Op::UMulHalves, kQ>},
    Row{ZYDIS_MNEMONIC_PMULDQ, vector<binary, Op::SMulHalves, kQ>},
    Row{ZYDIS_MNEMONIC_PMADDWD, vector<binary, Op::SDot, kD>},
    Row{ZYDIS_MNEMONIC_PMADDUBSW, vector<binary, Op::USDotSat, kW>},
    Row{ZYDIS_MNEMONIC_PSADBW, vector<binary, Op::ByteDistance, kQ>},
    Row{ZYDIS_MNEMONIC_PAND, vector<binary, Op::And, kQ>},
    Row{ZYDIS_MNEMONIC_ANDPS, vector<binary, Op::And, kQ>},
    Row{ZYDIS_MNEMONIC_ANDPD, vector<binary, Op::And, kQ>},
    Row{ZYDIS_MNEMONIC_POR, vector<binary, Op::Or, kQ>},
    Row{ZYDIS_MNEMONIC_ORPS, vector<binary, Op::Or, kQ>},
    Row{ZYDIS_MNEMONIC_ORPD, vector<binary, Op::Or, kQ>},
    Row{ZYDIS_MNEMONIC_PXOR, vector<binary, Op::Xor, kQ>},
    Row{ZYDIS_MNEMONIC_XORPS, vector<binary, Op::Xor, kQ>},
    Row{ZYDIS_MNEMONIC_XORPD, vector<binary, Op::Xor, kQ>},
    Row{ZYDIS_MNEMONIC_PANDN, vector<andNot>},
    Row{ZYDIS_MNEMONIC_ANDNPS, vector<andNot>},
    Row{ZYDIS_MNEMONIC_ANDNPD, vector<andNot>},
    Row{ZYDIS_MNEMONIC_PABSB, vector<unary, Op::Abs, kB>},
    Row{ZYDIS_MNEMONIC_PABSW, vector<unary, Op::Abs, kW>},
    Row{ZYDIS_MNEMONIC_PABSD, vector<unary, Op::Abs, kD>},
    Row{ZYDIS_MNEMONIC_PCMPEQB, vector<compare, Predicate::Eq, kB>},
    Row{ZYDIS_MNEMONIC_PCMPEQW, vector<compare, Predicate::Eq, kW>},
    Row{ZYDIS_MNEMONIC_PCMPEQD, vector<compare, Predicate::Eq, kD>},
    Row{ZYDIS_MNEMONIC_PCMPEQQ, vector<compare, Predicate::Eq, kQ>},
    Row{ZYDIS_MNEMONIC_PCMPGTB, vector<compare, Predicate::Sgt, kB>},
    Row{ZYDIS_MNEMONIC_PCMPGTW, vector<compare, Predicate::Sgt, kW>},
    Row{ZYDIS_MNEMONIC_PCMPGTD, vector<compare, Predicate::Sgt, kD>},
    Row{ZYDIS_MNEMONIC_PCMPGTQ, vector<compare, Predicate::Sgt, kQ>},
    Row{ZYDIS_MNEMONIC_PHADDW, vector<horizontal, Op::Add, kW>},
    Row{ZYDIS_MNEMONIC_PHADDD, vector<horizontal, Op::Add, kD>},
    Row{ZYDIS_MNEMONIC_PHADDSW, vector<horizontal, Op::SAddSat, kW>},
    Row{ZYDIS_MNEMONIC_PHSUBW, vector<horizontal, Op::Sub, kW>},
    Row{ZYDIS_MNEMONIC_PHSUBD, vector<horizontal, Op::Sub, kD>},
    Row{ZYDIS_MNEMONIC_PHSUBSW, vector<horizontal, Op::SSubSat, kW>},
    Row{ZYDIS_MNEMONIC_PSIGNB, vector<applySign, kB>},
    Row{ZYDIS_MNEMONIC_PSIGNW, vector<applySign, kW>},
    Row{ZYDIS_MNEMONIC_PSIGND, vector<applySign, kD>},
    Row{ZYDIS_MNEMONIC_PSLLW, vector<shift, Op::Shl, kW>},
    Row{ZYDIS_MNEMONIC_PSLLD, vector<shift, Op::Shl, kD>},
    Row{ZYDIS_MNEMONIC_PSLLQ, vector<shift, Op::Shl, kQ>},
    Row{ZYDIS_MNEMONIC_PSRLW, vector<shift, Op::LShr, kW>},
    Row{ZYDIS_MNEMONIC_PSRLD, vector<shift, Op::LShr, kD>},
    Row{ZYDIS_MNEMONIC_PSRLQ, vector<shift, Op::LShr, kQ>},
    Row{ZYDIS_MNEMONIC_PSRAW, vector<shift, Op::AShr, kW>},
    Row{ZYDIS_MNEMONIC_PSRAD, vector<shift, Op::AShr, kD>},
    Row{ZYDIS_MNEMONIC_VPSLLVD, vector<shiftEachLane, Op::Shl, kD>},
    Row{ZYDIS_MNEMONIC_VPSLLVQ, vector<shiftEachLane, Op::Shl, kQ>},
    Row{ZYDIS_MNEMONIC_VPSRLVD, vector<shiftEachLane, Op::LShr, kD>},
    Row{ZYDIS_MNEMONIC_VPSRLVQ, vector<shiftEachLane, Op::LShr, kQ>},
    Row{ZYDIS_MNEMONIC_VPSRAVD, vector<shiftEachLane, Op::AShr, kD>},
    Row{ZYDIS_MNEMONIC_MPSADBW, vector<slidingDistances>},
    Row{ZYDIS_MNEMONIC_PHMINPOSUW, vector<findLeastWord>},
    Row{ZYDIS_MNEMONIC_PTEST, vector<test, kB>},
    Row{ZYDIS_MNEMONIC_VTESTPS, vector<test, kD>},
    Row{ZYDIS_MNEMONIC_VTESTPD, vector<test, kQ>},
    Row{ZYDIS_MNEMONIC_AESENC, vector<aesRound, Op::AesSub, Op::AesMix>},
    Row{ZYDIS_MNEMONIC_AESENCLAST, vector<aesRound, Op::AesSub, Op::Nop>},
    Row{ZYDIS_MNEMONIC_AESDEC, vector<aesRound, Op::AesUnsub, Op::AesUnmix>},
    Row{ZYDIS_MNEMONIC_AESDECLAST, vector<aesRound, Op::AesUnsub, Op::Nop>},
    Row{ZYDIS_MNEMONIC_AESIMC, vector<unary, Op::AesUnmix, kD>},
    Row{ZYDIS_MNEMONIC_AESKEYGENASSIST, vector<aesKeyAssist>},
    Row{ZYDIS_MNEMONIC_PCLMULQDQ, vector<carrylessMultiply>},
};

}  // namespace

Rows integerRows() { return kRows; }

}  // namespace glassbox::x86
