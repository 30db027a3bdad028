// Arm ARM C3.2: LD1 to LD4 and ST1 to ST4, which move structures of one to four elements.

#include "cpu/arm/a64/addressing.h"
#include "cpu/arm/a64/tables.h"
#include "cpu/arm/neon/permute.h"

namespace glassbox::arm::a64 {
namespace {

using neon::Interleaving, neon::Vectors;

constexpr Encoding kMultiple{"0 q:1 001100 post:1 load:1 0 rm:5 opcode:4 size:2 rn:5 rt:5"};
constexpr Encoding kSingle{"0 q:1 001101 post:1 load:1 r:1 rm:5 scale:2 more:1 s:1 size:2 rn:5 rt:5"};

constexpr unsigned registerAfter(unsigned first, unsigned steps) { return (first + steps) % 32; }

// Without post-indexing, the Rm field must be zero.
template <const Encoding& kFormat>
bool hasStrayIndex(Fields<kFormat> f) {
    return !f.isSet("post") && f.isSet("rm");
}

template <const Encoding& kFormat>
void writeBack(Translator& t, Fields<kFormat> f, Value base, unsigned bytesMoved) {
    if (f.isSet("post")) {
        t.setXOrSp(f["rn"], f["rm"] == kZr ? t.add(base, bytesMoved) : t.add(base, t.x(f["rm"])));
    }
}

enum class Order : u8 { Consecutive, Interleaved };

void multiple(Translator& t, Fields<kMultiple> f, unsigned count, Order order) {
    const Interleaving shape{count, 8U << f["q"], 1U << f["size"]};
    const bool interleaved = order == Order::Interleaved;
    if (hasStrayIndex(f) || (interleaved && shape.elementBytes == shape.bytes)) {
        return t.undefined();
    }
    const bool isLoad = f.isSet("load");
    const Type type = intType(8, shape.bytes);
    const ir::AccessMode mode = plainAccess(t, f["size"]);
    const Value base = baseRegister(t, f["rn"]);
    Vectors data;
    for (unsigned index = 0; index < count; ++index) {
        data[index] = isLoad ? t.load(type, t.add(base, index * shape.bytes), mode)
                             : t.v(registerAfter(f["rt"], index), type);
    }
    if (interleaved) {
        data = shape.reorder(t, data, isLoad);
    }
    for (unsigned index = 0; index < count; ++index) {
        if (isLoad) {
            t.setV(registerAfter(f["rt"], index), data[index]);
        } else {
            t.store(t.add(base, index * shape.bytes), data[index], mode);
        }
    }
    writeBack(t, f, base, count * shape.bytes);
}

constexpr unsigned memberCount(Fields<kSingle> f) { return 2 * f["more"] + f["r"] + 1; }

Vectors loadMembers(Translator& t, Value base, unsigned count, unsigned sizeLog2) {
    Vectors members;
    for (unsigned index = 0; index < count; ++index) {
        members[index] =
            t.load(intType(8 << sizeLog2), t.add(base, index << sizeLog2), plainAccess(t, sizeLog2));
    }
    return members;
}

void oneLane(Translator& t, Fields<kSingle> f) {
    // Q:S:size is the lane's byte offset, except that doublewords borrow the encoding of words with size 01.
    const bool isDoubleword = f["scale"] == 2 && f["size"] == 1;
    const unsigned sizeLog2 = isDoubleword ? 3 : f["scale"];
    const unsigned offset = f["q"] << 3 | f["s"] << 2 | (isDoubleword ? 0 : f["size"]);
    if (hasStrayIndex(f) || (offset & lowMask(sizeLog2)) != 0) {
        return t.undefined();
    }
    const unsigned lane = offset >> sizeLog2;
    const unsigned count = memberCount(f);
    const Type type = intType(8 << sizeLog2, 16 >> sizeLog2);
    const Value base = baseRegister(t, f["rn"]);
    const Vectors loaded = f.isSet("load") ? loadMembers(t, base, count, sizeLog2) : Vectors{};
    for (unsigned index = 0; index < count; ++index) {
        const unsigned number = registerAfter(f["rt"], index);
        const Value vector = t.v(number, type);
        if (f.isSet("load")) {
            t.setV(number, t.insertLane(vector, lane, loaded[index]));
        } else {
            const Value member = t.extractLane(vector, lane);
            t.store(t.add(base, index << sizeLog2), member, plainAccess(t, sizeLog2));
        }
    }
    writeBack(t, f, base, count << sizeLog2);
}

void loadToAllLanes(Translator& t, Fields<kSingle> f) {
    if (hasStrayIndex(f)) {
        return t.undefined();
    }
    const unsigned count = memberCount(f);
    const Value base = baseRegister(t, f["rn"]);
    const Vectors loaded = loadMembers(t, base, count, f["size"]);
    for (unsigned index = 0; index < count; ++index) {
        t.setV(registerAfter(f["rt"], index), t.splat((8 << f["q"]) >> f["size"], loaded[index]));
    }
    writeBack(t, f, base, count << f["size"]);
}

constexpr std::array kRows{
    row<kMultiple, multiple, 1, Order::Consecutive>("ld1/st1 (one register)", "opcode=0111"),
    row<kMultiple, multiple, 2, Order::Consecutive>("ld1/st1 (two registers)", "opcode=1010"),
    row<kMultiple, multiple, 3, Order::Consecutive>("ld1/st1 (three registers)", "opcode=0110"),
    row<kMultiple, multiple, 4, Order::Consecutive>("ld1/st1 (four registers)", "opcode=0010"),
    row<kMultiple, multiple, 2, Order::Interleaved>("ld2/st2", "opcode=1000"),
    row<kMultiple, multiple, 3, Order::Interleaved>("ld3/st3", "opcode=0100"),
    row<kMultiple, multiple, 4, Order::Interleaved>("ld4/st4", "opcode=0000"),
    row<kSingle, oneLane>("ldN/stN (one lane)", "scale!=11"),
    row<kSingle, loadToAllLanes>("ldNr", "scale=11 load=1 s=0"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows structureRows() { return kRows; }

}  // namespace glassbox::arm::a64
