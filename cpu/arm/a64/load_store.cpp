// Arm ARM C3.2: loads and stores of one register or a pair, general or vector.

#include "cpu/arm/a64/addressing.h"
#include "cpu/arm/a64/operands.h"
#include "cpu/arm/a64/tables.h"

namespace glassbox::arm::a64 {
namespace {

constexpr Encoding kLiteral{"opc:2 011 v:1 00 imm:s19 rt:5"};
constexpr Encoding kScaled{"size:2 111 v:1 01 opc:2 imm:12 rn:5 rt:5"};
constexpr Encoding kUnscaled{"size:2 111 v:1 00 opc:2 0 imm:s9 form:2 rn:5 rt:5"};
constexpr Encoding kRegisterOffset{"size:2 111 v:1 00 opc:2 1 rm:5 option:3 scaled:1 10 rn:5 rt:5"};
constexpr Encoding kPair{"opc:2 101 v:1 0 form:2 load:1 imm:s7 rt2:5 rn:5 rt:5"};

enum class Indexing : u8 { Offset, Pre, Post, Unprivileged, NonTemporal };

// What moves between memory and one register.
struct Transfer {
    enum class Kind : u8 { Unallocated, Prefetch, Store, Load };
    Kind kind = Kind::Unallocated;
    unsigned sizeLog2 = 0;
    bool isVector = false;
    Type signExtended;  // Void unless a load extends the sign.

    // As floats, S and D registers stay out of the host's general registers.
    Type memoryType() const {
        if (sizeLog2 == 4) {
            return I64x2;
        }
        return isVector && sizeLog2 >= 2 ? ir::floatType(8 << sizeLog2) : intType(8 << sizeLog2);
    }
};
using Kind = Transfer::Kind;

template <const Encoding& kFormat>
Transfer singleTransfer(Fields<kFormat> f) {
    const unsigned size = f["size"];
    const unsigned opc = f["opc"];
    const Kind direction = bitSet(opc, 0) ? Kind::Load : Kind::Store;
    if (opc < 2) {
        return {direction, size, f.isSet("v")};
    }
    if (f.isSet("v")) {
        return size == 0 ? Transfer{direction, 4, true} : Transfer{};
    }
    if (opc == 3) {
        return size < 2 ? Transfer{Kind::Load, size, false, I32} : Transfer{};
    }
    return {size == 3 ? Kind::Prefetch : Kind::Load, size, false, I64};
}

Transfer pairTransfer(Kind direction, unsigned opc, bool isVector) {
    if (opc == 3) {
        return {};
    }
    if (isVector) {
        return {direction, 2 + opc, true};
    }
    if (opc == 1) {
        return direction == Kind::Load ? Transfer{direction, 2, false, I64} : Transfer{};
    }
    return {direction, 2 + opc / 2};
}

// Moves one register or two, to or from consecutive places at `base` + `offset`.
void move(Translator& t, const Transfer& transfer, std::initializer_list<unsigned> registers, Value base,
          i64 offset, bool unprivileged = false) {
    const Type type = transfer.memoryType();
    ir::AccessMode mode = plainAccess(t, transfer.sizeLog2);
    mode.otherPrivilege = unprivileged && t.mode().el != 0;
    std::array<Value, 2> loaded;
    for (unsigned index = 0; const unsigned number : registers) {
        const Value address = t.add(base, offset + index * type.bytes());
        if (transfer.kind == Kind::Load) {
            loaded[index] = t.load(type, address, mode);
        } else {
            t.store(address, transfer.isVector ? t.v(number, type) : t.x(number, type), mode);
        }
        ++index;
    }
    if (transfer.kind != Kind::Load) {
        return;
    }
    for (unsigned index = 0; const unsigned number : registers) {
        const Value data = loaded[index++];
        if (transfer.isVector) {
            t.setV(number, data);
        } else {
            t.setX(number, transfer.signExtended.isVoid() ? data : t.sext(transfer.signExtended, data));
        }
    }
}

// CONSTRAINED UNPREDICTABLE: if the base is also transferred, a store takes its old value, and after a load
// it holds the new address.
void moveIndexed(Translator& t, const Transfer& transfer, std::initializer_list<unsigned> registers,
                 unsigned rn, i64 offset, Indexing indexing) {
    if (transfer.kind == Kind::Prefetch && indexing == Indexing::Offset) {
        return t.prefetch(t.add(t.xOrSp(rn), offset));
    }
    if (transfer.kind == Kind::Unallocated || transfer.kind == Kind::Prefetch) {
        return t.undefined();
    }
    const Value base = baseRegister(t, rn);
    move(t, transfer, registers, base, indexing == Indexing::Post ? 0 : offset,
         indexing == Indexing::Unprivileged);
    if (indexing == Indexing::Pre || indexing == Indexing::Post) {
        t.setXOrSp(rn, t.add(base, offset));
    }
}

void literal(Translator& t, Fields<kLiteral> f) {
    const bool isSignedWord = !f.isSet("v") && f["opc"] == 2;
    const Transfer transfer =
        isSignedWord ? Transfer{Kind::Load, 2, false, I64} : Transfer{Kind::Load, 2 + f["opc"], f.isSet("v")};
    move(t, transfer, {f["rt"]}, t.flow().address(f.signedValue("imm") * 4), 0);
}

void prefetchLiteral(Translator& /*t*/, Fields<kLiteral> /*f*/) {}

void scaled(Translator& t, Fields<kScaled> f) {
    const Transfer transfer = singleTransfer(f);
    moveIndexed(t, transfer, {f["rt"]}, f["rn"], f["imm"] << transfer.sizeLog2, Indexing::Offset);
}

void unscaled(Translator& t, Fields<kUnscaled> f, Indexing indexing) {
    moveIndexed(t, singleTransfer(f), {f["rt"]}, f["rn"], f.signedValue("imm"), indexing);
}

void registerOffset(Translator& t, Fields<kRegisterOffset> f) {
    const Transfer transfer = singleTransfer(f);
    if (transfer.kind == Kind::Unallocated) {
        return t.undefined();
    }
    const Value index = extendedRegister(t, I64, f["rm"], f["option"], f["scaled"] * transfer.sizeLog2);
    if (transfer.kind == Kind::Prefetch) {
        return t.prefetch(t.add(t.xOrSp(f["rn"]), index));
    }
    move(t, transfer, {f["rt"]}, t.add(baseRegister(t, f["rn"]), index), 0);
}

void pair(Translator& t, Fields<kPair> f, Indexing indexing) {
    const Transfer transfer =
        pairTransfer(f.isSet("load") ? Kind::Load : Kind::Store, f["opc"], f.isSet("v"));
    if (indexing == Indexing::NonTemporal && !transfer.signExtended.isVoid()) {
        return t.undefined();
    }
    const i64 offset = f.signedValue("imm") * (1 << transfer.sizeLog2);
    moveIndexed(t, transfer, {f["rt"], f["rt2"]}, f["rn"], offset, indexing);
}

constexpr std::array kRows{
    row<kLiteral, literal>("ldr (literal)", "opc!=11"),
    row<kLiteral, prefetchLiteral>("prfm (literal)", "opc=11 v=0"),
    row<kScaled, scaled>("ldr/str (offset)"),
    row<kUnscaled, unscaled, Indexing::Offset>("ldur/stur", "form=00"),
    row<kUnscaled, unscaled, Indexing::Post>("ldr/str (post-index)", "form=01"),
    row<kUnscaled, unscaled, Indexing::Unprivileged>("ldtr/sttr", "form=10 v=0"),
    row<kUnscaled, unscaled, Indexing::Pre>("ldr/str (pre-index)", "form=11"),
    row<kRegisterOffset, registerOffset>("ldr/str (register)", "option=x1x"),
    row<kPair, pair, Indexing::NonTemporal>("ldnp/stnp", "form=00"),
    row<kPair, pair, Indexing::Post>("ldp/stp (post-index)", "form=01"),
    row<kPair, pair, Indexing::Offset>("ldp/stp (offset)", "form=10"),
    row<kPair, pair, Indexing::Pre>("ldp/stp (pre-index)", "form=11"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows loadStoreRows() { return kRows; }

}  // namespace glassbox::arm::a64
