// Addition, subtraction and logic, and the exchanges that are built on them.

#include "cpu/x86/integer/status.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

struct Outcome {
    Value result;
    Flags flags;
};

using Alu = Outcome (*)(Translator&, Value, Value);

Outcome sum(Translator& t, Value a, Value b) {
    const Value result = t.add(a, b);
    return {result, additionFlags(t, result, b)};
}

Outcome difference(Translator& t, Value a, Value b) { return {t.sub(a, b), subtractionFlags(t, a, b)}; }

template <Op kOp>
Outcome logic(Translator& t, Value a, Value b) {
    const Value result = t.apply(kOp, a, b);
    return {result, logicFlags(t, result)};
}

// Of the two steps, at most one carries. If both overflow, the second undoes the first.
Outcome chain(Translator& t, Alu alu, Value a, Value b, Value carry) {
    if (t.wordConstant(b) == 0) {
        return alu(t, a, t.zext(t.typeOf(a), carry));
    }
    const Outcome first = alu(t, a, b);
    Outcome second = alu(t, first.result, t.zext(t.typeOf(a), carry));
    second.flags.cf = t.bitOr(first.flags.cf, second.flags.cf);
    second.flags.af = t.bitOr(first.flags.af, second.flags.af);
    second.flags.of = t.bitXor(first.flags.of, second.flags.of);
    return second;
}

template <Alu kAlu>
Outcome withCarry(Translator& t, Value a, Value b) {
    return chain(t, kAlu, a, b, t.get(slot::Cf));
}

template <ir::SlotId kCarry>
void addThroughOneFlag(Translator& t) {
    const Value a = t.read(0);
    const Value b = t.read(1);
    const Outcome outcome = chain(t, sum, a, b, t.get(kCarry));
    t.write(0, outcome.result);
    t.put(kCarry, outcome.flags.cf);
}

void finish(Translator& t, const Outcome& outcome) {
    t.write(0, outcome.result);
    t.setFlags(outcome.flags);
}

template <Alu kAlu>
void update(Translator& t) {
    const Value a = t.readForUpdate(0);
    finish(t, kAlu(t, a, t.read(1)));
}

void compare(Translator& t) {
    const Value a = t.read(0);
    t.setFlags(subtractionFlags(t, a, t.read(1)));
}

void test(Translator& t) {
    const Value a = t.read(0);
    const bool isSame =
        t.isRegister(0) && t.isRegister(1) && t.operand(0).reg.value == t.operand(1).reg.value;
    t.setFlags(logicFlags(t, isSame ? a : t.bitAnd(a, t.read(1))));
}

template <Alu kAlu>
void stepByOne(Translator& t) {
    const Value a = t.readForUpdate(0);
    Outcome outcome = kAlu(t, a, t.constantLike(a, 1));
    outcome.flags.cf = {};
    finish(t, outcome);
}

void negate(Translator& t) {
    const Value a = t.readForUpdate(0);
    finish(t, difference(t, t.constantLike(a, 0), a));
}

void complement(Translator& t) { t.write(0, t.bitNot(t.readForUpdate(0))); }

void exchangeAndAdd(Translator& t) {
    const Value old = t.readForUpdate(0);
    const Outcome outcome = sum(t, old, t.read(1));
    if (t.isMemory(0)) {
        finish(t, outcome);
        t.write(1, old);
    } else {  // If both are one register, it gets the sum.
        t.write(1, old);
        finish(t, outcome);
    }
}

// Memory is written even if the comparison fails, but a register is not.
void compareAndExchange(Translator& t) {
    const Value old = t.readForUpdate(0);
    const Value wanted = t.read(1);
    const Flags flags = subtractionFlags(t, t.gpr(Rax, t.typeOf(old)), old);
    if (t.isMemory(0)) {
        t.write(0, t.select(flags.zf, wanted, old));
    } else {
        t.writeRegisterIf(flags.zf, 0, wanted);
    }
    t.setGprIf(t.bitNot(flags.zf), Rax, old);
    t.setFlags(flags);
}

void compareAndExchange8(Translator& t) {
    if (!t.requireFeature(Feature::Cx8)) {
        return;
    }
    const Value old = t.readForUpdate(0);
    const Value differs = t.icmp(Predicate::Ne, old, t.edxEax());
    const Value high = t.shl(t.gpr(Rcx), 32);
    t.write(0, t.select(differs, old, t.bitOr(high, t.zext(I64, t.gpr(Rbx, I32)))));
    t.setGprIf(differs, Rax, t.trunc(I32, old));
    t.setGprIf(differs, Rdx, t.lshr(old, 32));
    t.setFlags({.zf = t.bitNot(differs)});
}

// Being aligned, both halves lie in one page.
void compareAndExchange16(Translator& t) {
    const Address lowAddress = t.address(0);
    const Address highAddress = t.displaced(lowAddress, 8);
    const Value low = t.load(I64, lowAddress, {.alignLog2 = 4, .forWrite = true});
    const Value high = t.load(I64, highAddress);
    const Value lowDifference = t.bitXor(low, t.gpr(Rax));
    const Value same = t.isZero(t.bitOr(lowDifference, t.bitXor(high, t.gpr(Rdx))));
    t.store(lowAddress, t.select(same, t.gpr(Rbx), low));
    t.store(highAddress, t.select(same, t.gpr(Rcx), high));
    t.setGpr(Rax, low);
    t.setGpr(Rdx, high);
    t.setFlags({.zf = same});
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_ADD, update<sum>},
    Row{ZYDIS_MNEMONIC_ADC, update<withCarry<sum>>},
    Row{ZYDIS_MNEMONIC_SUB, update<difference>},
    Row{ZYDIS_MNEMONIC_SBB, update<withCarry<difference>>},
    Row{ZYDIS_MNEMONIC_AND, update<logic<Op::And>>},
    Row{ZYDIS_MNEMONIC_OR, update<logic<Op::Or>>},
    Row{ZYDIS_MNEMONIC_XOR, update<logic<Op::Xor>>},
    Row{ZYDIS_MNEMONIC_CMP, compare},
    Row{ZYDIS_MNEMONIC_TEST, test},
    Row{ZYDIS_MNEMONIC_INC, stepByOne<sum>},
    Row{ZYDIS_MNEMONIC_DEC, stepByOne<difference>},
    Row{ZYDIS_MNEMONIC_NEG, negate},
    Row{ZYDIS_MNEMONIC_NOT, complement},
    Row{ZYDIS_MNEMONIC_ADCX, addThroughOneFlag<slot::Cf>},
    Row{ZYDIS_MNEMONIC_ADOX, addThroughOneFlag<slot::Of>},
    Row{ZYDIS_MNEMONIC_XADD, exchangeAndAdd},
    Row{ZYDIS_MNEMONIC_CMPXCHG, compareAndExchange},
    Row{ZYDIS_MNEMONIC_CMPXCHG8B, compareAndExchange8},
    Row{ZYDIS_MNEMONIC_CMPXCHG16B, compareAndExchange16},
};

}  // namespace

Rows arithmeticRows() { return kRows; }

}  // namespace glassbox::x86
