#include "cpu/arm/a32/translator.h"

#include <algorithm>

namespace glassbox::arm::a32 {

Translator::Translator(emu::Lifter& lifter, const Model& model, const SystemRegisters& systemRegisters)
    : BaseTranslator(lifter, model, systemRegisters),
      length_(!isThumb() || startsWideInstruction(lifter.code()[1] << 8) ? 4 : 2) {
    region().wrapsAddresses = true;
}

Value Translator::pointerIn(unsigned number) {
    return number == kPc ? flow().address(isThumb() ? 4 : 8) : get(slot::X0 + number);
}

Value Translator::r(unsigned number) { return trunc(I32, pointerIn(number)); }

void Translator::setNz(Value result) {
    const Value zero = constantLike(result, 0);
    const Value negative = icmp(Predicate::Negative, result, zero);
    const Value isZero = icmp(Predicate::Eq, result, zero);
    put(slot::N, negative);
    put(slot::Z, isZero);
}

void Translator::setItState(u8 state) {
    Mode next = mode();
    next.itState = state;
    put(slot::ItState, constant(I8, state));
    flow().changeKey(next.key());
}

Value Translator::literalAddress(i64 offset) {
    return flow().address(offset + (isThumb() ? 4 : 8) - flow().offsetInPage() % 4);
}

Value Translator::inMemoryOrder(Value value) {
    const Type type = typeOf(value);
    if (!mode().bigEndian || type.laneBits() == 8) {
        return value;
    }
    return bitcast(type, apply(Op::ByteSwap, bitcast(intType(type.laneBits(), type.lanes()), value)));
}

Value Translator::load(Type type, Value pointer, ir::AccessMode access) {
    return inMemoryOrder(BaseTranslator::load(type, address(pointer), access));
}

void Translator::store(Value pointer, Value value, ir::AccessMode access) {
    const Value data = inMemoryOrder(value);
    BaseTranslator::store(address(pointer), data, access);
}

// Bit 0 of a target is the Thumb state for the engines too. See emu::CodeSpace.
void Translator::branchWritePc(Value target) {
    flow().jump(address(isThumb() ? bitOr(target, word(1)) : bitAnd(target, ~3U)));
}

void Translator::interwork(Value target, emu::FlowKind kind) {
    put(slot::Thumb, icmp(Predicate::Ne, bitAnd(target, 1), 0));
    const Value tagged = address(target);
    switch (kind) {
        case emu::FlowKind::Call: return flow().call(tagged);
        case emu::FlowKind::Return: return flow().returnTo(tagged);
        default: return flow().jump(tagged);
    }
}

bool Translator::mayBranch() { return predictable(!inItBlock() || (mode().itState & 0b111) == 0); }

void Translator::returnFromException(Value target) {
    restoresCpsr_ = true;
    flow().leave(target);
}

void Translator::raise(ExceptionClass kind, u32 iss) {
    const bool isShort = length_ == 2 && kind != ExceptionClass::Unknown;
    flow().trap(syndrome(kind, iss) & ~(isShort ? kWideInstruction : 0));
}

void Translator::unpredictable() {
    isUnpredictable_ = true;
    undefined();
}

bool Translator::predictable(bool isSo) {
    if (!isSo) {
        unpredictable();
    }
    return isSo;
}

bool Translator::avoidsPc(std::initializer_list<unsigned> registers) {
    return predictable(std::ranges::count(registers, kPc) == 0);
}

bool Translator::needsArmv8() {
    if (!model().isArmv8) {
        undefined();
    }
    return model().isArmv8;
}

}  // namespace glassbox::arm::a32
