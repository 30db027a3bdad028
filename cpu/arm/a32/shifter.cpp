#include "cpu/arm/a32/shifter.h"

#include "cpu/arm/system_moves.h"

namespace glassbox::arm::a32 {
namespace {

Value shifted(Translator& t, Value value, Shift shift, unsigned count) {
    switch (shift) {
        case Shift::Lsl: return t.shl(value, count);
        case Shift::Lsr: return count == 32 ? t.word(0) : t.lshr(value, count);
        case Shift::Asr: return t.ashr(value, std::min(count, 31U));
        default: return t.rotr(value, count);
    }
}

// For a count of 0 to 255.
Value shifted(Translator& t, Value value, Shift shift, Value count) {
    switch (shift) {
        case Shift::Asr: return t.apply(Op::AShr, value, t.apply(Op::UMin, count, t.word(31)));
        case Shift::Ror: return t.apply(Op::RotR, value, count);
        default: {
            const Value moved = t.apply(shift == Shift::Lsl ? Op::Shl : Op::LShr, value, count);
            return t.select(t.icmp(Predicate::Ult, count, 32), moved, t.word(0));
        }
    }
}

Shifted rotatedImmediate(Translator& t, u32 bits, unsigned count) {
    const u32 value = std::rotr(bits, static_cast<int>(count));
    return {t.word(value), count == 0 ? Value{} : t.boolean(bitSet(value, 31))};
}

}  // namespace

Shifted shiftByImmediate(Translator& t, Value value, Shift shift, unsigned count, bool wantsCarry) {
    if (count == 0 && shift == Shift::Lsl) {
        return {value};
    }
    if (count == 0 && shift == Shift::Ror) {
        const Value top = t.shl(t.zext(I32, t.get(slot::C)), 31);
        return {t.bitOr(t.lshr(value, 1), top), wantsCarry ? testBit(t, value, 0) : Value{}};
    }
    count = count == 0 ? 32 : count;
    const unsigned lastOut = shift == Shift::Lsl ? 32 - count : count - 1;
    return {shifted(t, value, shift, count), wantsCarry ? testBit(t, value, lastOut) : Value{}};
}

// The carry is the bit that a shift by one less leaves at the edge.
Shifted shiftByRegister(Translator& t, Value value, Shift shift, Value count, bool wantsCarry) {
    count = t.bitAnd(count, 0xff);
    const Value result = shifted(t, value, shift, count);
    if (!wantsCarry) {
        return {result};
    }
    const Value lastOut =
        testBit(t, shifted(t, value, shift, t.add(count, ~u64{0})), shift == Shift::Lsl ? 31 : 0);
    const Value isStill = t.icmp(Predicate::Eq, count, 0);
    return {result, t.select(isStill, t.get(slot::C), lastOut)};
}

Shifted expandArmImmediate(Translator& t, unsigned imm12) {
    return rotatedImmediate(t, imm12 & 0xff, 2 * (imm12 >> 8));
}

std::optional<Shifted> expandThumbImmediate(Translator& t, unsigned imm12) {
    constexpr std::array<u32, 4> kRepeats{0x00000001, 0x00010001, 0x01000100, 0x01010101};
    const unsigned byte = imm12 & 0xff;
    const unsigned repeat = imm12 >> 8;
    if (repeat >= kRepeats.size()) {
        return rotatedImmediate(t, byte | 0x80, imm12 >> 7);
    }
    return repeat != 0 && byte == 0 ? std::nullopt : std::optional{Shifted{t.word(byte * kRepeats[repeat])}};
}

}  // namespace glassbox::arm::a32
