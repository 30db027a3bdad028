// Moves between vector registers, general registers and memory.
#include <Zydis/Register.h>

#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"

namespace glassbox::x86 {
namespace {

void move(Vectors& v, Alignment alignment) { v.write(0, v.read(1, kQ, alignment), alignment); }

void moveLowest(Vectors& v, Lanes lanes) { v.write(v.padded(v.extractLane(v.read(1, lanes)[0], 0))); }

void moveScalar(Vectors& v, Lanes lanes) {
    if (v.t.isMemory(0) || v.t.isMemory(1)) {
        return move(v, Alignment::Any);
    }
    const Value scalar = v.extractLane(v.read(v.lastSource(), lanes)[0], 0);
    v.write(v.insertLane(v.read(v.firstSource(), lanes)[0], 0, scalar));
}

// Between memory and one quadword of a register.
void moveQuadword(Vectors& v, unsigned lane) {
    if (v.t.isMemory(0)) {
        return v.write(v.padded(v.extractLane(v.read(1, kPd)[0], lane)));
    }
    v.combine(kPd, [&](Value a, Value b, unsigned) { return v.insertLane(a, lane, v.extractLane(b, 0)); });
}

void extract(Vectors& v, Lanes lanes) {
    const Value lane = v.extractLane(v.read(1, lanes)[0], v.immediate() % v.laneCount(lanes));
    v.t.write(0, v.t.isMemory(0) ? lane : v.zext(I64, lane));
}

void insert(Vectors& v, Lanes lanes) {
    const Value scalar = v.t.read(v.lastSource(), lanes.type().lane());
    v.write(v.insertLane(v.read(v.firstSource(), lanes)[0], v.immediate() % v.laneCount(lanes), scalar));
}

void insertSingle(Vectors& v) {
    const unsigned control = v.immediate();
    const unsigned from = v.t.isMemory(v.lastSource()) ? 0 : bitField(control, 6, 2);
    v.combine(kD, [&](Value a, Value b, unsigned) {
        return v.gather(a, b, [&](unsigned i) {
            return bitSet(control, i) ? Vectors::kZeroLane
                                      : (i == bitField(control, 4, 2) ? kD.count() + from : i);
        });
    });
}

void extractHalf(Vectors& v) { v.write(v.read(1, kQ)[v.immediate() % 2]); }

void insertHalf(Vectors& v) {
    Halves value = v.read(1, kQ);
    value[v.immediate() % 2] = v.read(2, kQ)[0];
    v.write(0, value);
}

void broadcast(Vectors& v, Lanes lanes) {
    const Value filled = v.splat(lanes.count(), v.extractLane(v.read(1, lanes)[0], 0));
    v.writeEach([=](unsigned) { return filled; });
}

void broadcastHalf(Vectors& v) {
    const Value half = v.read(1, kQ)[0];
    v.write(0, {half, half});
}

void moveSigns(Vectors& v, Lanes lanes) {
    const Halves source = v.read(1, lanes);
    Value signs = v.emit(Op::SignBits, I32, {source[0]});
    if (source[1]) {
        signs = v.bitOr(signs, v.shl(v.emit(Op::SignBits, I32, {source[1]}), lanes.count()));
    }
    v.t.setGpr(v.t.registerNumber(0), v.isMmx() ? v.bitAnd(signs, 0xff) : signs);
}

Value laneOf(Vectors& v, const Halves& vector, unsigned index) {
    const unsigned count = v.typeOf(vector[0]).lanes();
    return v.extractLane(vector[index / count], index % count);
}

AccessOptions ifSelected(Vectors& v, const Halves& mask, unsigned index) {
    return {.condition = v.icmp(Predicate::Slt, laneOf(v, mask, index), 0)};
}

void storeSelected(Vectors& v, const Address& start, const Halves& data, const Halves& mask, Lanes lanes) {
    for (unsigned i = 0; i < v.laneCount(lanes) * v.halfCount(); ++i) {
        const Value lane = laneOf(v, data, i);
        const AccessOptions options = ifSelected(v, mask, i);
        v.t.store(v.t.displaced(start, i * lanes.bits / 8), lane, options);
    }
}

// The first `count` lanes come from `addressOf(lane)` if selected, and are otherwise zero.
template <typename Function>
Halves loadSelected(Vectors& v, const Halves& mask, Lanes lanes, unsigned count, Function addressOf) {
    Halves result{v.zero(lanes), v.zero(lanes)};
    for (unsigned i = 0; i < count; ++i) {
        const Address address = addressOf(i);
        Value& half = result[i / lanes.count()];
        half = v.insertLane(half, i % lanes.count(),
                            v.t.load(lanes.type().lane(), address, ifSelected(v, mask, i)));
    }
    return result;
}

void storeSelectedBytes(Vectors& v) {
    const Address start{v.t.dataSegment(), v.t.gpr(Rdi, v.t.addressSize())};
    const Halves data = v.read(0, kB);
    storeSelected(v, start, data, v.read(1, kB), kB);
}

void moveSelected(Vectors& v, Lanes lanes) {
    const Halves mask = v.read(1, lanes);
    const Address start = v.t.address(v.t.isMemory(0) ? 0 : 2);
    if (v.t.isMemory(0)) {
        return storeSelected(v, start, v.read(2, lanes), mask, lanes);
    }
    v.write(0, loadSelected(v, mask, lanes, lanes.count() * v.halfCount(),
                            [&](unsigned i) { return v.t.displaced(start, i * lanes.bits / 8); }));
}

// A fault leaves every register as it was.
void gather(Vectors& v, Lanes indexLanes, Lanes lanes) {
    const ZydisDecodedOperandMem& memory = v.t.operand(1).mem;
    const unsigned number = static_cast<u8>(ZydisRegisterGetId(memory.index));
    const Halves indexes{v.xmm(number, indexLanes), v.as(indexLanes, v.get(slot::YmmHigh0 + number))};
    const unsigned count = std::min(indexLanes.count(), lanes.count()) * v.t.info().avx.vector_length / 128;
    const Address base = v.t.address(1);
    const Halves mask = v.read(2, lanes);
    Halves result = loadSelected(v, mask, lanes, count, [&](unsigned i) {
        const Value index = v.t.resize(v.t.addressSize(), v.sext(I64, laneOf(v, indexes, i)));
        return Address{base.segment, v.add(base.offset, v.shl(index, std::countr_zero(memory.scale)))};
    });
    const Halves old = v.read(0, lanes);
    for (unsigned half = 0; half * lanes.count() < count; ++half) {
        const Value kept = v.blend(v.zero(lanes), old[half], lowMask(count));
        result[half] = v.apply(Op::Blend, kept, result[half], mask[half]);
    }
    v.write(0, result);
    v.write(2, {v.zero(kQ)});
}

void zeroUpper(Vectors& v, bool alsoLower) {
    for (unsigned number = 0; number < kVectorCount / (v.t.mode().is64Bit != 0 ? 1 : 2); ++number) {
        v.put(slot::YmmHigh0 + number, v.zero(kQ));
        if (alsoLower) {
            v.put(slot::Xmm0 + number, v.zero(kQ));
        }
    }
}

void emptyMmx(Translator& t) {
    waitForX87(t);
    commandStack(t, {ir::stack::Action::SetTags});
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_MOVAPS, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVAPD, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVDQA, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVNTPS, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVNTPD, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVNTDQ, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVNTDQA, vector<move, Alignment::Required>},
    Row{ZYDIS_MNEMONIC_MOVUPS, vector<move, Alignment::Any>},
    Row{ZYDIS_MNEMONIC_MOVUPD, vector<move, Alignment::Any>},
    Row{ZYDIS_MNEMONIC_MOVDQU, vector<move, Alignment::Any>},
    Row{ZYDIS_MNEMONIC_LDDQU, vector<move, Alignment::Any>},
    Row{ZYDIS_MNEMONIC_MOVNTQ, vector<move, Alignment::Any>},
    Row{ZYDIS_MNEMONIC_MOVD, vector<moveLowest, kSs>},
    Row{ZYDIS_MNEMONIC_MOVQ, vector<moveLowest, kSd>},
    Row{ZYDIS_MNEMONIC_MOVQ2DQ, vector<moveLowest, kSd>},
    Row{ZYDIS_MNEMONIC_MOVDQ2Q, vector<moveLowest, kSd>},
    Row{ZYDIS_MNEMONIC_MOVSS, vector<moveScalar, kSs>},
    Row{ZYDIS_MNEMONIC_MOVSD, vector<moveScalar, kSd>},
    Row{ZYDIS_MNEMONIC_MOVLPS, vector<moveQuadword, 0>},
    Row{ZYDIS_MNEMONIC_MOVLPD, vector<moveQuadword, 0>},
    Row{ZYDIS_MNEMONIC_MOVHPS, vector<moveQuadword, 1>},
    Row{ZYDIS_MNEMONIC_MOVHPD, vector<moveQuadword, 1>},
    Row{ZYDIS_MNEMONIC_MOVLHPS, vector<moveQuadword, 1>},
    Row{ZYDIS_MNEMONIC_PEXTRB, vector<extract, kB>},
    Row{ZYDIS_MNEMONIC_PEXTRW, vector<extract, kW>},
    Row{ZYDIS_MNEMONIC_PEXTRD, vector<extract, kD>},
    Row{ZYDIS_MNEMONIC_EXTRACTPS, vector<extract, kD>},
    Row{ZYDIS_MNEMONIC_PEXTRQ, vector<extract, kQ>},
    Row{ZYDIS_MNEMONIC_PINSRB, vector<insert, kB>},
    Row{ZYDIS_MNEMONIC_PINSRW, vector<insert, kW>},
    Row{ZYDIS_MNEMONIC_PINSRD, vector<insert, kD>},
    Row{ZYDIS_MNEMONIC_PINSRQ, vector<insert, kQ>},
    Row{ZYDIS_MNEMONIC_INSERTPS, vector<insertSingle>},
    Row{ZYDIS_MNEMONIC_VEXTRACTF128, vector<extractHalf>},
    Row{ZYDIS_MNEMONIC_VEXTRACTI128, vector<extractHalf>},
    Row{ZYDIS_MNEMONIC_VINSERTF128, vector<insertHalf>},
    Row{ZYDIS_MNEMONIC_VINSERTI128, vector<insertHalf>},
    Row{ZYDIS_MNEMONIC_VPBROADCASTB, vector<broadcast, kB>},
    Row{ZYDIS_MNEMONIC_VPBROADCASTW, vector<broadcast, kW>},
    Row{ZYDIS_MNEMONIC_VPBROADCASTD, vector<broadcast, kPs>},
    Row{ZYDIS_MNEMONIC_VBROADCASTSS, vector<broadcast, kPs>},
    Row{ZYDIS_MNEMONIC_VPBROADCASTQ, vector<broadcast, kPd>},
    Row{ZYDIS_MNEMONIC_VBROADCASTSD, vector<broadcast, kPd>},
    Row{ZYDIS_MNEMONIC_VBROADCASTF128, vector<broadcastHalf>},
    Row{ZYDIS_MNEMONIC_VBROADCASTI128, vector<broadcastHalf>},
    Row{ZYDIS_MNEMONIC_PMOVMSKB, vector<moveSigns, kB>},
    Row{ZYDIS_MNEMONIC_MOVMSKPS, vector<moveSigns, kD>},
    Row{ZYDIS_MNEMONIC_MOVMSKPD, vector<moveSigns, kQ>},
    Row{ZYDIS_MNEMONIC_MASKMOVQ, vector<storeSelectedBytes>},
    Row{ZYDIS_MNEMONIC_MASKMOVDQU, vector<storeSelectedBytes>},
    Row{ZYDIS_MNEMONIC_VMASKMOVPS, vector<moveSelected, kD>},
    Row{ZYDIS_MNEMONIC_VPMASKMOVD, vector<moveSelected, kD>},
    Row{ZYDIS_MNEMONIC_VMASKMOVPD, vector<moveSelected, kQ>},
    Row{ZYDIS_MNEMONIC_VPMASKMOVQ, vector<moveSelected, kQ>},
    Row{ZYDIS_MNEMONIC_VPGATHERDD, vector<gather, kD, kD>},
    Row{ZYDIS_MNEMONIC_VGATHERDPS, vector<gather, kD, kD>},
    Row{ZYDIS_MNEMONIC_VPGATHERDQ, vector<gather, kD, kQ>},
    Row{ZYDIS_MNEMONIC_VGATHERDPD, vector<gather, kD, kQ>},
    Row{ZYDIS_MNEMONIC_VPGATHERQD, vector<gather, kQ, kD>},
    Row{ZYDIS_MNEMONIC_VGATHERQPS, vector<gather, kQ, kD>},
    Row{ZYDIS_MNEMONIC_VPGATHERQQ, vector<gather, kQ, kQ>},
    Row{ZYDIS_MNEMONIC_VGATHERQPD, vector<gather, kQ, kQ>},
    Row{ZYDIS_MNEMONIC_VZEROUPPER, vector<zeroUpper, false>},
    Row{ZYDIS_MNEMONIC_VZEROALL, vector<zeroUpper, true>},
    Row{ZYDIS_MNEMONIC_EMMS, ifAdmitted<admitMmx, emptyMmx>},
};

}  // namespace

Rows vectorMoveRows() { return kRows; }

}  // namespace glassbox::x86
