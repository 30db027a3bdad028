#include "cpu/arm/a32/simd/register_file.h"

#include "cpu/arm/state.h"

namespace glassbox::arm::a32 {
namespace {

using ir::Type, ir::Value;

// An S or a D register is always taken as a float lane of its slot. That keeps it out of the host's general
// registers, and lets the passes match a read with the write before it.
struct Lane {
    Lane(unsigned bits, unsigned number)
        : whole(bits <= 32 ? ir::F32x4 : ir::F64x2),
          slot(slot::V0 + number / whole.lanes()),
          index(number % whole.lanes()) {}

    Type whole;
    ir::SlotId slot;
    unsigned index;
};

Value vectorAround(ir::Builder& b, Type lane, Element place) {
    return readExtension(b, lane.withLanes(128 / lane.bits()), place.number & ~1U);
}

unsigned indexInVector(Type lane, Element place) { return place.number % 2 * 64 / lane.bits() + place.index; }

}  // namespace

Value readExtension(ir::Builder& b, Type type, unsigned number) {
    if (type.bits() == 128 && number % 2 == 0) {
        return b.bitcast(type, b.get(slot::V0 + number / 2));
    }
    if (type.bits() == 128) {
        const Value low = readExtension(b, ir::F64, number);
        return b.bitcast(type, b.join(low, readExtension(b, ir::F64, number + 1)));
    }
    const Lane lane{type.bits(), number};
    const Value value = b.extractLane(b.bitcast(lane.whole, b.get(lane.slot)), lane.index);
    return b.bitcast(type, type.bits() == 16 ? b.trunc(ir::I16, b.bitcast(ir::I32, value)) : value);
}

void writeExtension(ir::Builder& b, unsigned number, Value value) {
    const unsigned bits = b.typeOf(value).bits();
    if (bits == 128 && number % 2 == 0) {
        return b.put(slot::V0 + number / 2, b.bitcast(ir::I64x2, value));
    }
    if (bits == 128) {
        const Value pair = b.bitcast(ir::F64x2, value);
        writeExtension(b, number, b.extractLane(pair, 0));
        return writeExtension(b, number + 1, b.extractLane(pair, 1));
    }
    const Lane lane{bits, number};
    value = b.bitcast(lane.whole.lane(), bits == 16 ? b.zext(ir::I32, b.bitcast(ir::I16, value)) : value);
    const Value whole = b.bitcast(lane.whole, b.get(lane.slot));
    b.put(lane.slot, b.bitcast(ir::I64x2, b.insertLane(whole, lane.index, value)));
}

Value readElement(ir::Builder& b, Type type, Element place) {
    return b.extractLane(vectorAround(b, type, place), indexInVector(type, place));
}

void writeElement(ir::Builder& b, Element place, Value value) {
    const Type type = b.typeOf(value);
    writeExtension(b, place.number & ~1U,
                   b.insertLane(vectorAround(b, type, place), indexInVector(type, place), value));
}

Value broadcastElement(neon::Lanes& b, Type type, Element place) {
    return b.broadcast(type, vectorAround(b, type.lane(), place), indexInVector(type.lane(), place));
}

}  // namespace glassbox::arm::a32
