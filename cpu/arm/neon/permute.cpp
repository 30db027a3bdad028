#include "cpu/arm/neon/permute.h"

#include <algorithm>

namespace glassbox::arm::neon {

Value unzip(Lanes& b, Value x, Value y, unsigned part) { return b.unzip(x, y, part); }

Value zip(Lanes& b, Value x, Value y, unsigned part) {
    const unsigned lanes = b.typeOf(x).lanes();
    return b.gather(x, y, [=](unsigned lane) { return lane % 2 * lanes + (lane + part * lanes) / 2; });
}

Value transpose(Lanes& b, Value x, Value y, unsigned part) {
    const unsigned lanes = b.typeOf(x).lanes();
    return b.gather(x, y, [=](unsigned lane) { return lane % 2 * lanes + lane / 2 * 2 + part; });
}

// A shuffle takes two registers of the table, and gives zero for an index outside them.
Value lookUp(Lanes& b, const Vectors& table, unsigned length, Value indexes, Value otherwise) {
    const u64 bytes = b.typeOf(indexes).bytes();
    const auto lookUpPair = [&](unsigned first) {
        const Value high = first + 1 < length ? table[first + 1] : b.zeroLike(indexes);
        return b.apply(Op::Shuffle, table[first], high, b.add(indexes, 0 - bytes * first));
    };
    Value result = lookUpPair(0);
    if (length > 2) {
        result = b.bitOr(result, lookUpPair(2));
    }
    if (otherwise) {
        const Value outside = b.laneCmp(Predicate::Uge, indexes, b.constantLike(indexes, bytes * length));
        result = b.bitOr(result, b.bitAnd(otherwise, outside));
    }
    return result;
}

// Both orders number the bytes straight through the vectors.
unsigned Interleaving::memoryPosition(unsigned registerPosition) const {
    const unsigned member = registerPosition / bytes;
    const unsigned byte = registerPosition % bytes;
    return (byte / elementBytes * count + member) * elementBytes + byte % elementBytes;
}

Vectors Interleaving::reorder(ir::Builder& b, Vectors sources, bool isLoad) const {
    std::array<u8, 64> sourceOf{};
    for (unsigned position = 0; position < count * bytes; ++position) {
        const unsigned inMemory = memoryPosition(position);
        sourceOf[isLoad ? position : inMemory] = isLoad ? inMemory : position;
    }
    for (unsigned index = 0; index < count && bytes == 8; ++index) {
        sources[index] = b.join(sources[index], sources[index]);
    }
    Vectors results;
    for (unsigned index = 0; index < count; ++index) {
        const std::span<const u8> wanted{&sourceOf[index * bytes], bytes};
        Value result = pickFromPair(b, sources, 0, wanted);
        if (count > 2) {
            result = b.bitOr(result, pickFromPair(b, sources, 2, wanted));
        }
        results[index] = bytes == 8 ? b.lowHalf(result) : result;
    }
    return results;
}

// Those of the wanted bytes that sources `first` and `first` + 1 hold, and zeros for the rest.
Value Interleaving::pickFromPair(ir::Builder& b, const Vectors& sources, unsigned first,
                                 std::span<const u8> wanted) const {
    ir::Bits picks{~u64{0}, ~u64{0}};
    for (unsigned lane = 0; lane < wanted.size(); ++lane) {
        if (const unsigned source = wanted[lane] / bytes - first; source < 2) {
            picks.setLane(8, lane, source * 16 + wanted[lane] % bytes);
        }
    }
    return b.apply(Op::Shuffle, sources[first], sources[std::min(first + 1, count - 1)],
                   b.constant(ir::I8x16, picks));
}

}  // namespace glassbox::arm::neon
