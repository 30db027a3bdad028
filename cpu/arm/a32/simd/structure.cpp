// Arm ARM F4.1: VLD1 to VLD4 and VST1 to VST4, which move structures of one to four elements.
#include <utility>

#include "cpu/arm/a32/simd/instruction.h"
#include "cpu/arm/a32/simd/tables.h"
#include "cpu/arm/neon/permute.h"

namespace glassbox::arm::a32 {
namespace {

using neon::Vectors;

constexpr Encoding kCommon{"11110100 x d:1 load:1 0 rn:4 vd:4 xxxxxxxx rm:4"};
constexpr Encoding kMultiple{"11110100 0 x x 0 xxxx xxxx type:4 size:2 align:2 xxxx"};
constexpr Encoding kOneLane{"11110100 1 x x 0 xxxx xxxx size:2 more:2 indexAlign:4 xxxx"};
constexpr Encoding kAllLanes{"11110100 1 x 1 0 xxxx xxxx 11 more:2 size:2 t:1 a:1 xxxx"};

// The base-2 logarithm of the alignment that an instruction asks for, by its count of members and their size.
constexpr u8 kReserved = 0xff;
// For one lane, by the alignment field: 1 for bytes, 1 for halfwords, and 1, 2 or 3 for words.
constexpr std::array<std::array<u8, 5>, 4> kOneLaneAlignments{
    {{kReserved, 1, kReserved, kReserved, 2},
     {1, 2, 3, kReserved, kReserved},
     {kReserved, kReserved, kReserved, kReserved, kReserved},
     {2, 3, 3, 4, kReserved}}};
// For all lanes, with `a` set. The last column is for words too.
constexpr std::array<std::array<u8, 4>, 4> kAllLanesAlignments{{{kReserved, 1, 2, kReserved},
                                                                {1, 2, 3, kReserved},
                                                                {kReserved, kReserved, kReserved, kReserved},
                                                                {2, 3, 3, 4}}};

// What the three kinds have in common: the list of registers, the addresses, and the write-back.
class Transfer {
public:
    Transfer(Translator& t, u32 word, unsigned sizeLog2, unsigned alignLog2)
        : t_(t), f_(word), sizeLog2_(sizeLog2), alignLog2_(alignLog2) {}

    bool isLoad() const { return f_.isSet("load"); }
    unsigned first() const { return RegisterField{f_["vd"], f_["d"]}.numberFor(I64); }

    // `span` counts the D registers from the first to the last. On false it has raised an exception.
    bool begin(unsigned span) {
        if (alignLog2_ == kReserved) {
            t_.undefined();
            return false;
        }
        return t_.predictable(f_["rn"] != kPc && first() + span <= 32) &&
               checkEnabled(t_, Unit::AdvancedSimd);
    }

    // Each goes on from where the last ended.
    Value load(Type type) {
        const ir::AccessMode access = nextAccess();
        return t_.load(type, advance(type), access);
    }
    void store(Value value) {
        const ir::AccessMode access = nextAccess();
        t_.store(advance(t_.typeOf(value)), value, access);
    }

    void writeBack() {
        if (f_["rm"] != kPc) {
            const Value base = t_.r(f_["rn"]);
            t_.setR(f_["rn"], f_["rm"] == kSp ? t_.add(base, moved_) : t_.add(base, t_.r(f_["rm"])));
        }
    }

private:
    ir::AccessMode nextAccess() const {
        ir::AccessMode access = plainAccess(t_, sizeLog2_);
        access.alignLog2 = std::max<unsigned>(access.alignLog2, moved_ == 0 ? alignLog2_ : 0);
        return access;
    }
    Value advance(Type type) { return t_.add(t_.r(f_["rn"]), std::exchange(moved_, moved_ + type.bytes())); }

    Translator& t_;
    Fields<kCommon> f_;
    unsigned sizeLog2_, alignLog2_;
    unsigned moved_ = 0;
};

// The alignment must divide the size of the whole.
Transfer wholeRegisters(Translator& t, Fields<kMultiple> f, unsigned registers) {
    const unsigned alignLog2 = f.isSet("align") ? 2 + f["align"] : 0;
    return {t, f.word(), f["size"], registers * 8 % (1 << alignLog2) == 0 ? alignLog2 : kReserved};
}

constexpr Type lanesOf(Fields<kMultiple> f, unsigned bytes) {
    return neon::movable(intType(8 << f["size"], bytes >> f["size"]));
}

// VLD1 and VST1, two registers at a time.
void consecutive(Translator& t, Fields<kMultiple> f, unsigned registers) {
    Transfer transfer = wholeRegisters(t, f, registers);
    if (!transfer.begin(registers)) {
        return;
    }
    Vectors loaded;
    for (unsigned index = 0; index < registers; index += 2) {
        const Type type = lanesOf(f, index + 1 < registers ? 16 : 8);
        if (transfer.isLoad()) {
            loaded[index] = transfer.load(type);
        } else {
            transfer.store(readExtension(t, type, transfer.first() + index));
        }
    }
    for (unsigned index = 0; index < registers && transfer.isLoad(); index += 2) {
        writeExtension(t, transfer.first() + index, loaded[index]);
    }
    transfer.writeBack();
}

// Each member of the structures fills a vector of `bytes`, and starts `spacing` D registers after the last.
void interleaved(Translator& t, Fields<kMultiple> f, unsigned members, unsigned spacing, unsigned bytes) {
    Transfer transfer = wholeRegisters(t, f, members * bytes / 8);
    if (!transfer.begin((members - 1) * spacing + bytes / 8)) {
        return;
    }
    const Type plain = intType(8, bytes);
    Vectors data;
    for (unsigned index = 0; index < members; ++index) {
        data[index] = transfer.isLoad() ? t.bitcast(plain, transfer.load(lanesOf(f, bytes)))
                                        : readExtension(t, plain, transfer.first() + index * spacing);
    }
    data = neon::Interleaving{members, bytes, 1U << f["size"]}.reorder(t, data, transfer.isLoad());
    for (unsigned index = 0; index < members; ++index) {
        if (transfer.isLoad()) {
            writeExtension(t, transfer.first() + index * spacing, data[index]);
        } else {
            transfer.store(t.bitcast(lanesOf(f, bytes), data[index]));
        }
    }
    transfer.writeBack();
}

Vectors loadMembers(Transfer& transfer, Type type, unsigned members) {
    Vectors loaded;
    for (unsigned index = 0; index < members; ++index) {
        loaded[index] = transfer.load(type);
    }
    return loaded;
}

// index_align holds the lane, then but for bytes a bit that doubles the spacing, and then the alignment.
void oneLane(Translator& t, Fields<kOneLane> f) {
    const unsigned size = f["size"];
    const unsigned members = f["more"] + 1;
    const unsigned spacing = size != 0 && bitSet(f["indexAlign"], size) ? 2 : 1;
    const unsigned align = bitField(f["indexAlign"], 0, size == 2 ? 2 : 1);
    const unsigned alignLog2 = align == 0 ? 0 : kOneLaneAlignments[f["more"]][size + align - 1];
    Transfer transfer{t, f.word(), size, members == 1 && spacing == 2 ? kReserved : alignLog2};
    if (!transfer.begin((members - 1) * spacing + 1)) {
        return;
    }
    const Type type = intType(8 << size);
    const Vectors loaded = transfer.isLoad() ? loadMembers(transfer, type, members) : Vectors{};
    for (unsigned index = 0; index < members; ++index) {
        const Element place{transfer.first() + index * spacing, f["indexAlign"] >> (size + 1)};
        if (transfer.isLoad()) {
            writeElement(t, place, loaded[index]);
        } else {
            transfer.store(readElement(t, type, place));
        }
    }
    transfer.writeBack();
}

// T doubles the spacing, or for VLD1 the number of registers.
void allLanes(Translator& t, Fields<kAllLanes> f) {
    const unsigned size = std::min(f["size"], 2U);
    const unsigned members = f["more"] + 1;
    const unsigned spacing = 1 + f["t"];
    const unsigned bytes = members == 1 ? 8 * spacing : 8;
    const unsigned unaligned = f["size"] == size ? 0 : kReserved;
    Transfer transfer{t, f.word(), size,
                      f.isSet("a") ? kAllLanesAlignments[f["more"]][f["size"]] : unaligned};
    if (!transfer.begin((members - 1) * spacing + bytes / 8)) {
        return;
    }
    const Vectors loaded = loadMembers(transfer, neon::movable(intType(8 << size)), members);
    for (unsigned index = 0; index < members; ++index) {
        writeExtension(t, transfer.first() + index * spacing, t.splat(bytes >> size, loaded[index]));
    }
    transfer.writeBack();
}

constexpr std::array kRows{
    row<kMultiple, consecutive, 1>("vld1/vst1 (one register)", "type=0111"),
    row<kMultiple, consecutive, 2>("vld1/vst1 (two registers)", "type=1010"),
    row<kMultiple, consecutive, 3>("vld1/vst1 (three registers)", "type=0110"),
    row<kMultiple, consecutive, 4>("vld1/vst1 (four registers)", "type=0010"),
    row<kMultiple, interleaved, 2, 1, 8>("vld2/vst2", "type=1000 size!=11"),
    row<kMultiple, interleaved, 2, 2, 8>("vld2/vst2 (spaced)", "type=1001 size!=11"),
    row<kMultiple, interleaved, 2, 2, 16>("vld2/vst2 (four registers)", "type=0011 size!=11"),
    row<kMultiple, interleaved, 3, 1, 8>("vld3/vst3", "type=0100 size!=11"),
    row<kMultiple, interleaved, 3, 2, 8>("vld3/vst3 (spaced)", "type=0101 size!=11"),
    row<kMultiple, interleaved, 4, 1, 8>("vld4/vst4", "type=0000 size!=11"),
    row<kMultiple, interleaved, 4, 2, 8>("vld4/vst4 (spaced)", "type=0001 size!=11"),
    row<kOneLane, oneLane>("vldN/vstN (one lane)", "size!=11"),
    row<kAllLanes, allLanes>("vldN (all lanes)"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows simdStructureRows() { return kRows; }

}  // namespace glassbox::arm::a32
