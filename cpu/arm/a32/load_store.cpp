// Arm ARM F1.6: loads and stores of one or two registers, and preloads.

#include "cpu/arm/a32/shifter.h"
#include "cpu/arm/a32/tables.h"

namespace glassbox::arm::a32 {
namespace {

// `pw` is the P and W bits.
constexpr Encoding kArmImmediate{"xxxx 010 pw:1 up:1 byte:1 pw:1 load:1 rn:4 rt:4 imm:12"};
constexpr Encoding kArmRegister{"xxxx 011 pw:1 up:1 byte:1 pw:1 load:1 rn:4 rt:4 count:5 shift:2 0 rm:4"};
constexpr Encoding kArmExtraImmediate{"xxxx 000 pw:1 up:1 1 pw:1 load:1 rn:4 rt:4 imm:4 1 op:2 1 imm:4"};
constexpr Encoding kArmExtraRegister{"xxxx 000 pw:1 up:1 0 pw:1 load:1 rn:4 rt:4 0000 1 op:2 1 rm:4"};
constexpr Encoding kArmPreloadImmediate{"1111 010 data:1 up:1 x 01 rn:4 1111 imm:12"};
constexpr Encoding kArmPreloadRegister{"1111 011 data:1 up:1 x 01 rn:4 1111 count:5 shift:2 0 rm:4"};

constexpr Encoding kWideOffset{"1111100 kind:1 up:1 kind:3 rn:4 rt:4 imm:12"};
constexpr Encoding kWideIndexed{"1111100 kind:1 0 kind:3 rn:4 rt:4 1 pw:1 up:1 pw:1 imm:8"};
constexpr Encoding kWideRegister{"1111100 kind:1 0 kind:3 rn:4 rt:4 000000 count:2 rm:4"};
constexpr Encoding kWidePair{"1110100 pw:1 up:1 1 pw:1 load:1 rn:4 rt:4 rt2:4 imm:8"};

constexpr Encoding kNarrowLiteral{"01001 rt:3 imm:8"};
constexpr Encoding kNarrowRegister{"0101 op:3 rm:3 rn:3 rt:3"};
constexpr Encoding kNarrowOffset{"op:4 load:1 imm:5 rn:3 rt:3"};
constexpr Encoding kNarrowStack{"1001 load:1 rt:3 imm:8"};

// As the P and W bits number them in T32. A32 has no Reserved: there 00 is PostIndex, and 01 is the same,
// unprivileged.
enum class Indexing : u8 { Reserved, PostIndex, Offset, PreIndex };

struct Address {
    template <const Encoding& kFormat>
    explicit Address(Fields<kFormat> f, unsigned scaleLog2 = 0, unsigned impliedBase = 0)
        : rn(f.valueOr("rn", impliedBase)),
          immediate(f.valueOr("imm", 0) << scaleLog2),
          rm(f.valueOr("rm", kNoIndex)),
          shift(static_cast<Shift>(f.valueOr("shift", 0))),
          count(f.valueOr("count", 0)),
          goesUp(f.valueOr("up", 1)),
          indexing(static_cast<Indexing>(f.valueOr("pw", static_cast<unsigned>(Indexing::Offset)))) {}

    bool writesBack() const { return indexing != Indexing::Offset; }
    bool isPredictableWith(unsigned rt) const {
        return rm != kPc && !(writesBack() && (rn == kPc || rn == rt));
    }

    static constexpr unsigned kNoIndex = 16;
    unsigned rn, immediate, rm;
    Shift shift;
    unsigned count;
    bool goesUp;
    Indexing indexing;
    bool isUnprivileged = false;
};

struct Place {
    Value pointer;
    Value newBase;  // None without write-back.
};

Place locate(Translator& t, const Address& a) {
    const i64 offset = a.goesUp ? a.immediate : -i64{a.immediate};
    if (a.rn == kPc && a.rm == Address::kNoIndex) {
        return {t.literalAddress(offset)};
    }
    const Value base = t.r(a.rn);
    const Value moved = a.rm == Address::kNoIndex
                            ? t.add(base, offset)
                            : t.apply(a.goesUp ? Op::Add : Op::Sub, base,
                                      shiftByImmediate(t, t.r(a.rm), a.shift, a.count).value);
    return {t.address(a.indexing >= Indexing::Offset ? moved : base), a.writesBack() ? moved : Value{}};
}

void writeBack(Translator& t, const Address& a, const Place& place) {
    if (place.newBase) {
        t.setR(a.rn, place.newBase);
    }
}

struct Transfer {
    bool isLoad;
    unsigned sizeLog2;
    bool isSigned = false;
};

void transferOne(Translator& t, Transfer transfer, unsigned rt, const Address& a) {
    const bool loadsPc = transfer.isLoad && rt == kPc;
    const bool mayUsePc = transfer.sizeLog2 == 2 && (transfer.isLoad ? !a.isUnprivileged : !t.isThumb());
    if (!t.predictable(a.isPredictableWith(rt) && (rt != kPc || mayUsePc)) || (loadsPc && !t.mayBranch())) {
        return;
    }
    const Type type = intType(8 << transfer.sizeLog2);
    ir::AccessMode access = plainAccess(t, transfer.sizeLog2);
    access.otherPrivilege = a.isUnprivileged && t.mode().el != 0 ? 1 : 0;
    const Place place = locate(t, a);
    if (!transfer.isLoad) {
        t.store(place.pointer, t.trunc(type, t.r(rt)), access);
        return writeBack(t, a, place);
    }
    const Value data = t.load(type, place.pointer, access);
    writeBack(t, a, place);
    if (loadsPc) {
        return t.interwork(data, a.rn == kSp && a.writesBack() ? emu::FlowKind::Return : emu::FlowKind::Jump);
    }
    t.setR(rt, transfer.isSigned ? t.sext(I32, data) : t.zext(I32, data));
}

void transferTwo(Translator& t, bool isLoad, unsigned rt, unsigned rt2, const Address& a) {
    const bool clashes = isLoad && (rt == rt2 || a.rm == rt || a.rm == rt2);
    if (!t.avoidsPc({rt, rt2}) ||
        !t.predictable(a.isPredictableWith(rt) && a.isPredictableWith(rt2) && !clashes)) {
        return;
    }
    const Place place = locate(t, a);
    const Value second = t.add(place.pointer, 4);
    if (isLoad) {
        const Value low = t.load(I32, place.pointer, alignedAccess(2));
        t.setR(rt2, t.load(I32, second, alignedAccess(2)));
        t.setR(rt, low);
    } else {
        t.store(place.pointer, t.r(rt), alignedAccess(2));
        t.store(second, t.r(rt2), alignedAccess(2));
    }
    writeBack(t, a, place);
}

// The hints for instructions, and the ones that are not allocated, do nothing.
void preload(Translator& t, const Address& a, bool isForData) {
    if (t.avoidsPc({a.rm}) && isForData) {
        t.prefetch(locate(t, a).pointer);
    }
}

template <const Encoding& kFormat>
Address armAddress(Fields<kFormat> f) {
    Address a{f};
    a.isUnprivileged = a.indexing == Indexing::PostIndex;
    a.indexing = std::max(a.indexing, Indexing::PostIndex);
    return a;
}

template <const Encoding& kFormat>
void armWordOrByte(Translator& t, Fields<kFormat> f) {
    transferOne(t, {f.isSet("load"), f.isSet("byte") ? 0U : 2U}, f["rt"], armAddress(f));
}

template <const Encoding& kFormat>
void armHalfOrSigned(Translator& t, Fields<kFormat> f) {
    transferOne(t, {f.isSet("load"), f["op"] & 1, bitSet(f["op"], 1)}, f["rt"], armAddress(f));
}

template <const Encoding& kFormat>
void armPair(Translator& t, Fields<kFormat> f) {
    if (const Address a = armAddress(f); t.predictable(f["rt"] % 2 == 0 && !a.isUnprivileged)) {
        transferTwo(t, !bitSet(f["op"], 0), f["rt"], f["rt"] + 1, a);
    }
}

template <const Encoding& kFormat>
void armPreload(Translator& t, Fields<kFormat> f) {
    preload(t, Address{f}, f.isSet("data"));
}

// `kind` is the S bit, the size and the L bit.
template <const Encoding& kFormat>
void wideSingle(Translator& t, Fields<kFormat> f) {
    const Transfer transfer{bitSet(f["kind"], 0), f["kind"] >> 1 & 3, bitSet(f["kind"], 3)};
    Address a{f};
    a.isUnprivileged = &kFormat == &kWideIndexed && a.indexing == Indexing::Offset && a.goesUp;
    if (transfer.sizeLog2 > (transfer.isSigned ? 1 : 2) || a.indexing == Indexing::Reserved ||
        (!transfer.isLoad && (transfer.isSigned || a.rn == kPc))) {
        return t.undefined();
    }
    if (transfer.isLoad && transfer.sizeLog2 < 2 && f["rt"] == kPc && !a.writesBack() && !a.isUnprivileged) {
        return preload(t, a, !transfer.isSigned);
    }
    transferOne(t, transfer, f["rt"], a);
}

void widePair(Translator& t, Fields<kWidePair> f) {
    if (t.predictable(f.isSet("load") || f["rn"] != kPc)) {
        transferTwo(t, f.isSet("load"), f["rt"], f["rt2"], Address{f, 2});
    }
}

void narrowLiteral(Translator& t, Fields<kNarrowLiteral> f) {
    transferOne(t, {true, 2}, f["rt"], Address{f, 2, kPc});
}

void narrowRegister(Translator& t, Fields<kNarrowRegister> f) {
    static constexpr std::array<Transfer, 8> kTransfers{{{false, 2},
                                                         {false, 1},
                                                         {false, 0},
                                                         {true, 0, true},
                                                         {true, 2},
                                                         {true, 1},
                                                         {true, 0},
                                                         {true, 1, true}}};
    transferOne(t, kTransfers[f["op"]], f["rt"], Address{f});
}

template <const Encoding& kFormat>
void narrowOffset(Translator& t, Fields<kFormat> f, unsigned sizeLog2) {
    transferOne(t, {f.isSet("load"), sizeLog2}, f["rt"], Address{f, sizeLog2, kSp});
}

// clang-format off
constexpr std::array kArmRows{
    row<kArmImmediate, armWordOrByte<kArmImmediate>>(             "ldr/str (immediate)"),
    row<kArmRegister, armWordOrByte<kArmRegister>>(               "ldr/str (register)"),
    row<kArmExtraImmediate, armHalfOrSigned<kArmExtraImmediate>>( "ldrh/strh (immediate)",   "op=01"),
    row<kArmExtraRegister, armHalfOrSigned<kArmExtraRegister>>(   "ldrh/strh (register)",    "op=01"),
    row<kArmExtraImmediate, armHalfOrSigned<kArmExtraImmediate>>( "ldrsb/ldrsh (immediate)", "op=1x load=1"),
    row<kArmExtraRegister, armHalfOrSigned<kArmExtraRegister>>(   "ldrsb/ldrsh (register)",  "op=1x load=1"),
    row<kArmExtraImmediate, armPair<kArmExtraImmediate>>(         "ldrd/strd (immediate)",   "op=1x load=0"),
    row<kArmExtraRegister, armPair<kArmExtraRegister>>(           "ldrd/strd (register)",    "op=1x load=0"),
    row<kArmPreloadImmediate, armPreload<kArmPreloadImmediate>>(  "pld/pli (immediate)"),
    row<kArmPreloadRegister, armPreload<kArmPreloadRegister>>(    "pld/pli (register)"),
};
// With the S bit but no L bit, the words of the single loads and stores are Advanced SIMD's.
constexpr std::array kWideRows{
    row<kWideOffset, wideSingle<kWideOffset>>(     "ldr/str (offset)",   "up=1 kind=0xxx"),
    row<kWideOffset, wideSingle<kWideOffset>>(     "ldrs (offset)",      "up=1 kind=1xx1"),
    row<kWideOffset, wideSingle<kWideOffset>>(     "ldr (literal)",      "up=0 kind=xxx1 rn=1111"),
    row<kWideIndexed, wideSingle<kWideIndexed>>(   "ldr/str (indexed)",  "kind=0xxx rn!=1111"),
    row<kWideIndexed, wideSingle<kWideIndexed>>(   "ldrs (indexed)",     "kind=1xx1 rn!=1111"),
    row<kWideRegister, wideSingle<kWideRegister>>( "ldr/str (register)", "kind=0xxx rn!=1111"),
    row<kWideRegister, wideSingle<kWideRegister>>( "ldrs (register)",    "kind=1xx1 rn!=1111"),
    row<kWidePair, widePair>(                      "ldrd/strd",          "pw!=00"),
};
constexpr std::array kNarrowRows{
    row<kNarrowLiteral, narrowLiteral>(                 "ldr (literal)"),
    row<kNarrowRegister, narrowRegister>(               "ldr/str (register)"),
    row<kNarrowOffset, narrowOffset<kNarrowOffset>, 2>( "ldr/str (offset)",   "op=0110"),
    row<kNarrowOffset, narrowOffset<kNarrowOffset>, 0>( "ldrb/strb (offset)", "op=0111"),
    row<kNarrowOffset, narrowOffset<kNarrowOffset>, 1>( "ldrh/strh (offset)", "op=1000"),
    row<kNarrowStack, narrowOffset<kNarrowStack>, 2>(   "ldr/str (sp)"),
};
// clang-format on
static_assert(noOverlaps(kArmRows) && noOverlaps(kWideRows) && noOverlaps(kNarrowRows));

}  // namespace

Tables loadStoreTables() { return {kArmRows, kWideRows, kNarrowRows}; }

}  // namespace glassbox::arm::a32
