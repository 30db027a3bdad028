// Testing, finding, counting and moving bits: the 386's instructions, BMI and CRC32.

#include "cpu/x86/integer/status.h"
#include "cpu/x86/tables.h"
#include "ir/crc.h"

namespace glassbox::x86 {
namespace {

enum class BitChange : u8 { None, Set, Clear, Flip };

// An offset in a register is signed, and reaches beyond a memory operand.
Address wordOfBit(Translator& t, Value offset) {
    const Address start = t.address(0);
    if (t.isImmediate(1)) {
        return start;
    }
    const unsigned bitsLog2 = std::countr_zero(t.operandSize().bits());
    const Value bytes = t.shl(t.ashr(t.sext(I64, offset), bitsLog2), bitsLog2 - 3);
    return {start.segment, t.add(start.offset, t.trunc(t.addressSize(), bytes))};
}

template <BitChange kChange>
void testBit(Translator& t) {
    constexpr bool kWrites = kChange != BitChange::None;
    const Type type = t.operandSize();
    const Value offset = t.read(1);
    const Address address = t.isMemory(0) ? wordOfBit(t, offset) : Address{};
    const Value word = t.isMemory(0) ? t.load(type, address, {.forWrite = kWrites}) : t.read(0);
    const Value mask = t.apply(Op::Shl, t.constant(type, 1), offset);
    if (kWrites) {
        const Value changed = kChange == BitChange::Clear
                                  ? t.bitAnd(word, t.bitNot(mask))
                                  : t.apply(kChange == BitChange::Set ? Op::Or : Op::Xor, word, mask);
        if (t.isMemory(0)) {
            t.store(address, changed);
        } else {
            t.write(0, changed);
        }
    }
    t.setFlags({.cf = t.isNonzero(t.bitAnd(word, mask))});
}

// With no bit to find, the destination stays as it is.
template <Op kCount>
void scan(Translator& t) {
    const Value source = t.read(1);
    const Value zeros = t.apply(kCount, source);
    const Value position =
        kCount == Op::Ctz ? zeros : t.bitXor(zeros, t.constantLike(zeros, t.operandSize().bits() - 1));
    t.writeRegisterIf(t.isNonzero(source), 0, position);
    Flags flags = clearFlags(t);
    flags.zf = t.isZero(source);
    t.setFlags(flags);
}

template <Op kCount>
void count(Translator& t) {
    const Value source = t.read(1);
    const Value result = t.apply(kCount, source);
    t.write(0, result);
    Flags flags = clearFlags(t);
    flags.zf = t.isZero(result);
    if (kCount != Op::Popcount) {
        flags.cf = t.icmp(Predicate::Eq, result, t.operandSize().bits());
    }
    t.setFlags(flags);
}

void finishBmi(Translator& t, Value result, Value carry = {}) {
    t.write(0, result);
    Flags flags = logicFlags(t, result);
    flags.cf = carry ? carry : flags.cf;
    t.setFlags(flags);
}

void andNot(Translator& t) {
    const Value kept = t.read(2);
    finishBmi(t, t.bitAnd(kept, t.bitNot(t.read(1))));
}

void isolateLowest(Translator& t) {
    const Value source = t.read(1);
    const Value carry = t.isNonzero(source);
    finishBmi(t, t.bitAnd(source, t.neg(source)), carry);
}

// BLSR with And, and BLSMSK with Xor.
template <Op kOp>
void withOneLess(Translator& t) {
    const Value source = t.read(1);
    const Value carry = t.isZero(source);
    finishBmi(t, t.apply(kOp, source, t.add(source, -1)), carry);
}

Value isPastWidth(Translator& t, Value count) {
    return t.icmp(Predicate::Uge, count, t.typeOf(count).bits());
}

Value lowBits(Translator& t, Value value, Value count) {
    const Value cut = t.bitAnd(value, t.bitNot(t.apply(Op::Shl, t.constantLike(value, ~u64{0}), count)));
    return t.select(isPastWidth(t, count), value, cut);
}

void zeroHighBits(Translator& t) {
    const Value source = t.read(1);
    const Value index = t.bitAnd(t.read(2), UINT8_MAX);
    const Value carry = isPastWidth(t, index);
    finishBmi(t, lowBits(t, source, index), carry);
}

void extractField(Translator& t) {
    const Value source = t.read(1);
    const Value control = t.read(2);
    const Value start = t.bitAnd(control, UINT8_MAX);
    const Value shifted = t.apply(Op::LShr, source, start);
    const Value field = lowBits(t, shifted, t.bitAnd(t.lshr(control, 8), UINT8_MAX));
    const Value zero = t.constantLike(source, 0);
    finishBmi(t, t.select(isPastWidth(t, start), zero, field));
}

template <Op kOp>
void moveMaskedBits(Translator& t) {
    const Value mask = t.zext(I64, t.read(2));
    t.write(0, t.trunc(t.sizeOf(0), t.apply(kOp, t.zext(I64, t.read(1)), mask)));
}

void accumulateCrc(Translator& t) {
    const Value data = t.read(1);
    t.write(0, t.emit(Op::Crc32, I32, {t.read(0, I32), data}, 0, ir::kCastagnoliPolynomial));
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_BT, testBit<BitChange::None>},
    Row{ZYDIS_MNEMONIC_BTS, testBit<BitChange::Set>},
    Row{ZYDIS_MNEMONIC_BTR, testBit<BitChange::Clear>},
    Row{ZYDIS_MNEMONIC_BTC, testBit<BitChange::Flip>},
    Row{ZYDIS_MNEMONIC_BSF, scan<Op::Ctz>},
    Row{ZYDIS_MNEMONIC_BSR, scan<Op::Clz>},
    Row{ZYDIS_MNEMONIC_TZCNT, count<Op::Ctz>},
    Row{ZYDIS_MNEMONIC_LZCNT, count<Op::Clz>},
    Row{ZYDIS_MNEMONIC_POPCNT, count<Op::Popcount>},
    Row{ZYDIS_MNEMONIC_ANDN, andNot},
    Row{ZYDIS_MNEMONIC_BLSI, isolateLowest},
    Row{ZYDIS_MNEMONIC_BLSR, withOneLess<Op::And>},
    Row{ZYDIS_MNEMONIC_BLSMSK, withOneLess<Op::Xor>},
    Row{ZYDIS_MNEMONIC_BZHI, zeroHighBits},
    Row{ZYDIS_MNEMONIC_BEXTR, extractField},
    Row{ZYDIS_MNEMONIC_PDEP, moveMaskedBits<Op::BitDeposit>},
    Row{ZYDIS_MNEMONIC_PEXT, moveMaskedBits<Op::BitExtract>},
    Row{ZYDIS_MNEMONIC_CRC32, accumulateCrc},
};

}  // namespace

Rows bitRows() { return kRows; }

}  // namespace glassbox::x86
