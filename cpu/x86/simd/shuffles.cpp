// Instructions that rearrange lanes, or change their width.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"

namespace glassbox::x86 {
namespace {

// The lower (part 0) or upper (part 1) lanes of both sources, in turn.
void interleave(Vectors& v, Lanes lanes, unsigned part) {
    const unsigned start = part * v.laneCount(lanes) / 2;
    v.combine(lanes, [&](Value a, Value b, unsigned) {
        return v.gather(a, b, [&](unsigned i) { return i % 2 * lanes.count() + start + i / 2; });
    });
}

void moveHighToLow(Vectors& v) {
    v.combine(
        kQ, [&](Value a, Value b, unsigned) { return v.gather(b, a, [](unsigned i) { return 2 * i + 1; }); });
}

// Of each pair of lanes, the even (part 0) or the odd one.
void duplicate(Vectors& v, Lanes lanes, unsigned part) {
    v.transform(lanes, [&](Value a, unsigned) {
        return v.gather(a, a, [=](unsigned i) { return (i & ~1) + part; });
    });
}

// The immediate's choice for one lane: two bits that both halves share, or one bit for each quadword.
unsigned choice(const Vectors& v, Lanes lanes, unsigned half, unsigned lane) {
    return lanes.bits == 64 ? bitField(v.immediate(), 2 * half + lane, 1)
                            : bitField(v.immediate(), lane % 4 * 2, 2);
}

// Rearranges one group of up to four lanes, and leaves the other as it is.
void permute(Vectors& v, Lanes lanes, unsigned group) {
    v.transform(lanes, [&](Value a, unsigned half) {
        return v.gather(
            a, a, [&](unsigned i) { return i / 4 == group ? 4 * group + choice(v, lanes, half, i) : i; });
    });
}

void shuffleBoth(Vectors& v, Lanes lanes) {
    const unsigned count = lanes.count();
    v.combine(lanes, [&](Value a, Value b, unsigned half) {
        return v.gather(a, b, [&](unsigned i) { return 2 * i / count * count + choice(v, lanes, half, i); });
    });
}

void shuffleBytes(Vectors& v) {
    v.combine(kB, [&](Value a, Value picks, unsigned) {
        return v.shuffle(a, v.zero(kB), v.bitAnd(picks, 0x80 | (v.laneCount(kB) - 1)));
    });
}

// Turns the number of a doubleword into those of its four bytes.
Value bytePicks(Vectors& v, Value dwords) {
    return v.as(kB, v.add(v.mul(dwords, v.constantLike(dwords, 0x04040404)), 0x03020100));
}

void permuteWithinHalves(Vectors& v, Lanes lanes) {
    if (v.t.isImmediate(2)) {
        return permute(v, lanes, 0);
    }
    v.combine(kD, [&](Value a, Value control, unsigned) {
        if (lanes.bits == 32) {
            return v.shuffle(a, v.zero(kD), bytePicks(v, v.bitAnd(control, 3)));
        }
        const Value lower = v.bitAnd(v.gather(control, control, [](unsigned i) { return i & ~1; }), 2);
        return v.shuffle(a, v.zero(kD),
                         bytePicks(v, v.add(lower, v.as(kD, v.constant(ir::I64x2, u64{1} << 32)))));
    });
}

void permuteDwords(Vectors& v) {
    const Halves control = v.read(1, kD);
    const Halves source = v.read(2, kD);
    v.writeEach([&](unsigned half) {
        return v.shuffle(source[0], source[1], bytePicks(v, v.bitAnd(control[half], 7)));
    });
}

void permuteQuadwords(Vectors& v) {
    const Halves source = v.read(1, kQ);
    v.writeEach([&](unsigned half) {
        return v.gather(source[0], source[1],
                        [&](unsigned i) { return bitField(v.immediate(), 4 * half + 2 * i, 2); });
    });
}

void permuteHalves(Vectors& v) {
    const std::array sources{v.read(1, kQ), v.read(2, kQ)};
    v.writeEach([&](unsigned half) {
        const unsigned control = v.immediate() >> 4 * half;
        return bitSet(control, 3) ? v.zero(kQ) : sources[control / 2 % 2][control % 2];
    });
}

// Two MMX registers as one vector.
Value joined(Vectors& v, Value low, Value high) { return v.join(v.lowHalf(low), v.lowHalf(high)); }

void alignRight(Vectors& v) {
    v.combine(kB, [&](Value high, Value low, unsigned) {
        return v.isMmx() ? v.window(joined(v, low, high), v.zero(kB), v.immediate())
                         : v.window(low, high, v.immediate());
    });
}

void shiftBytes(Vectors& v, int direction) {
    v.transform(kB, [&](Value a, unsigned) {
        return v.gather(a, a, [&](unsigned i) {
            const unsigned from = i + direction * v.immediate();
            return from < kB.count() ? from : Vectors::kZeroLane;
        });
    });
}

void blend(Vectors& v, Lanes lanes) {
    v.combine(lanes, [&](Value a, Value b, unsigned half) {
        return v.blend(a, b, v.immediate() >> half * lanes.count() % 8);
    });
}

void blendBySign(Vectors& v, Lanes lanes) {
    const unsigned first = v.isVex() ? 1 : 0;
    const Halves a = v.read(first, lanes);
    const Halves b = v.read(first + 1, lanes);
    const Halves signs = v.isVex() ? v.read(3, lanes) : Halves{v.xmm(0, lanes)};
    v.writeEach([&](unsigned half) { return v.apply(Op::Blend, a[half], b[half], signs[half]); });
}

void pack(Vectors& v, Op op, Lanes wide) {
    v.combine(wide, [&](Value a, Value b, unsigned) {
        return v.emit(op, Lanes{wide.bits / 2}.type(), {v.isMmx() ? joined(v, a, b) : a, b});
    });
}

void extend(Vectors& v, Op op, Lanes from, Lanes to) {
    const Value source = v.read(1, from)[0];
    v.writeEach([&](unsigned half) {
        Value value = half == 0 ? source : v.window(source, source, to.count());
        for (unsigned bits = 2 * from.bits; bits <= to.bits; bits *= 2) {
            value = v.emit(op, Lanes{bits}.type(), {v.lowHalf(value)});
        }
        return value;
    });
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_PUNPCKLBW, vector<interleave, kB, 0>},
    Row{ZYDIS_MNEMONIC_PUNPCKLWD, vector<interleave, kW, 0>},
    Row{ZYDIS_MNEMONIC_PUNPCKLDQ, vector<interleave, kD, 0>},
    Row{ZYDIS_MNEMONIC_UNPCKLPS, vector<interleave, kD, 0>},
    Row{ZYDIS_MNEMONIC_PUNPCKLQDQ, vector<interleave, kQ, 0>},
    Row{ZYDIS_MNEMONIC_UNPCKLPD, vector<interleave, kQ, 0>},
    Row{ZYDIS_MNEMONIC_PUNPCKHBW, vector<interleave, kB, 1>},
    Row{ZYDIS_MNEMONIC_PUNPCKHWD, vector<interleave, kW, 1>},
    Row{ZYDIS_MNEMONIC_PUNPCKHDQ, vector<interleave, kD, 1>},
    Row{ZYDIS_MNEMONIC_UNPCKHPS, vector<interleave, kD, 1>},
    Row{ZYDIS_MNEMONIC_PUNPCKHQDQ, vector<interleave, kQ, 1>},
    Row{ZYDIS_MNEMONIC_UNPCKHPD, vector<interleave, kQ, 1>},
    Row{ZYDIS_MNEMONIC_MOVHLPS, vector<moveHighToLow>},
    Row{ZYDIS_MNEMONIC_MOVSLDUP, vector<duplicate, kD, 0>},
    Row{ZYDIS_MNEMONIC_MOVSHDUP, vector<duplicate, kD, 1>},
    Row{ZYDIS_MNEMONIC_MOVDDUP, vector<duplicate, kQ, 0>},
    Row{ZYDIS_MNEMONIC_PSHUFW, vector<permute, kW, 0>},
    Row{ZYDIS_MNEMONIC_PSHUFLW, vector<permute, kW, 0>},
    Row{ZYDIS_MNEMONIC_PSHUFHW, vector<permute, kW, 1>},
    Row{ZYDIS_MNEMONIC_PSHUFD, vector<permute, kD, 0>},
    Row{ZYDIS_MNEMONIC_SHUFPS, vector<shuffleBoth, kD>},
    Row{ZYDIS_MNEMONIC_SHUFPD, vector<shuffleBoth, kQ>},
    Row{ZYDIS_MNEMONIC_PSHUFB, vector<shuffleBytes>},
    Row{ZYDIS_MNEMONIC_VPERMILPS, vector<permuteWithinHalves, kD>},
    Row{ZYDIS_MNEMONIC_VPERMILPD, vector<permuteWithinHalves, kQ>},
    Row{ZYDIS_MNEMONIC_VPERMD, vector<permuteDwords>},
    Row{ZYDIS_MNEMONIC_VPERMPS, vector<permuteDwords>},
    Row{ZYDIS_MNEMONIC_VPERMQ, vector<permuteQuadwords>},
    Row{ZYDIS_MNEMONIC_VPERMPD, vector<permuteQuadwords>},
    Row{ZYDIS_MNEMONIC_VPERM2I128, vector<permuteHalves>},
    Row{ZYDIS_MNEMONIC_VPERM2F128, vector<permuteHalves>},
    Row{ZYDIS_MNEMONIC_PALIGNR, vector<alignRight>},
    Row{ZYDIS_MNEMONIC_PSLLDQ, vector<shiftBytes, -1>},
    Row{ZYDIS_MNEMONIC_PSRLDQ, vector<shiftBytes, 1>},
    Row{ZYDIS_MNEMONIC_PBLENDW, vector<blend, kW>},
    Row{ZYDIS_MNEMONIC_VPBLENDD, vector<blend, kD>},
    Row{ZYDIS_MNEMONIC_BLENDPS, vector<blend, kD>},
    Row{ZYDIS_MNEMONIC_BLENDPD, vector<blend, kQ>},
    Row{ZYDIS_MNEMONIC_PBLENDVB, vector<blendBySign, kB>},
    Row{ZYDIS_MNEMONIC_BLENDVPS, vector<blendBySign, kD>},
    Row{ZYDIS_MNEMONIC_BLENDVPD, vector<blendBySign, kQ>},
    Row{ZYDIS_MNEMONIC_PACKSSWB, vector<pack, Op::SPack, kW>},
    Row{ZYDIS_MNEMONIC_PACKSSDW, vector<pack, Op::SPack, kD>},
    Row{ZYDIS_MNEMONIC_PACKUSWB, vector<pack, Op::UPack, kW>},
    Row{ZYDIS_MNEMONIC_PACKUSDW, vector<pack, Op::UPack, kD>},
    Row{ZYDIS_MNEMONIC_PMOVZXBW, vector<extend, Op::ZExt, kB, kW>},
    Row{ZYDIS_MNEMONIC_PMOVZXBD, vector<extend, Op::ZExt, kB, kD>},
    Row{ZYDIS_MNEMONIC_PMOVZXBQ, vector<extend, Op::ZExt, kB, kQ>},
    Row{ZYDIS_MNEMONIC_PMOVZXWD, vector<extend, Op::ZExt, kW, kD>},
    Row{ZYDIS_MNEMONIC_PMOVZXWQ, vector<extend, Op::ZExt, kW, kQ>},
    Row{ZYDIS_MNEMONIC_PMOVZXDQ, vector<extend, Op::ZExt, kD, kQ>},
    Row{ZYDIS_MNEMONIC_PMOVSXBW, vector<extend, Op::SExt, kB, kW>},
    Row{ZYDIS_MNEMONIC_PMOVSXBD, vector<extend, Op::SExt, kB, kD>},
    Row{ZYDIS_MNEMONIC_PMOVSXBQ, vector<extend, Op::SExt, kB, kQ>},
    Row{ZYDIS_MNEMONIC_PMOVSXWD, vector<extend, Op::SExt, kW, kD>},
    Row{ZYDIS_MNEMONIC_PMOVSXWQ, vector<extend, Op::SExt, kW, kQ>},
    Row{ZYDIS_MNEMONIC_PMOVSXDQ, vector<extend, Op::SExt, kD, kQ>},
};

}  // namespace

Rows shuffleRows() { return kRows; }

}  // namespace glassbox::x86
