#include "cpu/x86/simd/x87_stack.h"

namespace glassbox::x86 {

namespace extended = ir::extended;

namespace {
constexpr u32 kStackFault = ir::kInvalid | fsw::kStackFault;
}

X87Stack::X87Stack(Translator& translator)
    : Builder(translator.region()),
      t(translator),
      isUnmasked_(simdModeOf(t).x87Unmasked != 0),
      top_(get(slot::X87Top)),
      filled_(get(slot::X87Filled)),
      report_(constant(I32, 0)) {}

void X87Stack::run(Translator& t, void (*translate)(X87Stack&)) {
    if (admitX87(t)) {
        waitForX87(t);
        X87Stack stack{t};
        translate(stack);
        stack.finish();
    }
}

extended::Format X87Stack::memoryFormat(Numbers numbers) const {
    using enum extended::Format;
    const bool isInteger = numbers == Numbers::Integers;
    switch (t.operand(memoryOperand()).size) {
        case 16: return Int16;
        case 32: return isInteger ? Int32 : Single;
        case 64: return isInteger ? Int64 : Double;
        default: return Extended;
    }
}

Value X87Stack::loadOperand() {
    const Type type = ir::floatType(t.operand(memoryOperand()).size);
    return bitcast(ir::I64x2, splat(128 / type.bits(), t.load(type, address())));
}

Value X87Stack::noteUnderflow(unsigned registers) {
    const Value lacks = lacksAny(registers);
    underflow_ = underflow_ ? bitOr(underflow_, lacks) : lacks;
    return lacks;
}

Value X87Stack::fetch(unsigned index) {
    const Value lacks = noteUnderflow(1U << index);
    const Value value = peek(index);
    return select(lacks, indefinite(), value);
}

Value X87Stack::operand(unsigned index, unsigned partner) {
    const Value lacks = noteUnderflow(1U << index | 1U << partner);
    const Value value = peek(index);
    return select(lacks, unsupported(), value);
}

Value X87Stack::makeRoom() {
    overflow_ = t.bit(filled_, kStackDepth - 1);
    return underflow_ ? bitOr(underflow_, overflow_) : overflow_;
}

Value X87Stack::compute(extended::Task task, Value a, Value b) {
    const Value word = get(slot::X87Control);
    Value control = bitAnd(lshr(word, fcw::kPrecisionShift), 0xf);
    if (truncates_) {
        control = bitOr(control, constant(I32, static_cast<u32>(ir::Rounding::TowardZero) << 2));
    }
    if (isUnmasked_) {
        static_assert(ir::kOverflow << 2 == extended::kWrapOverflow &&
                      ir::kUnderflow << 2 == extended::kWrapUnderflow);
        control = bitOr(control, shl(bitAnd(toIrOrder(t, bitNot(word)), ir::kOverflow | ir::kUnderflow), 2));
    }
    const Value result = emit(Op::FExtended, ir::I64x2, {a, b ? b : a, control}, task.packed());
    report_ = bitOr(zext(I32, extractLane(bitcast(ir::I16x8, result), extended::kReportShift / 16)), report_);
    return result;
}

// Intel SDM vol. 1, 8.5. After a stack fault, C1 tells overflow from underflow.
void X87Stack::decide(u32 cancelling) {
    if (isUnmasked_) {
        const Value unmasked = toIrOrder(t, bitNot(get(slot::X87Control)));
        const Value early =
            icmp(Predicate::Ne, bitAnd(bitAnd(report_, unmasked), cancelling & kEarlyExceptions), 0);
        const Value late =
            icmp(Predicate::Ne, bitAnd(bitAnd(report_, unmasked), cancelling & ~kEarlyExceptions), 0);
        report_ = select(late, bitAnd(report_, ~(ir::kInexact | extended::kRoundedAway)), report_);
        report_ = select(early, bitAnd(report_, kEarlyExceptions), report_);
        unmasked_ = unmasked;
    }
    if (overflow_) {
        report_ = select(overflow_, constant(I32, kStackFault | extended::kRoundedAway), report_);
    }
    if (underflow_) {
        report_ = select(underflow_, constant(I32, kStackFault), report_);
    }
    if (isUnmasked_) {
        unmasked_ = bitAnd(unmasked_, report_);
        cancelIf(icmp(Predicate::Ne, bitAnd(unmasked_, cancelling), 0));
    }
}

void X87Stack::cancelIf(Value condition) {
    proceeds_ = proceeds_ ? bitAnd(proceeds_, bitNot(condition)) : bitNot(condition);
}

void X87Stack::set(unsigned index, Value value) {
    const Value chosen = proceeds_ ? select(proceeds_, value, peek(index)) : value;
    putElement(kX87Registers, add(top_, index), chosen);
    filled_ = bitOr(filled_, constant(I32, 1U << index));
}

void X87Stack::copyIfFilled(unsigned destination) {
    const Value old = peek(destination);
    const Value value = peek(0);
    const Value chosen = select(isEmpty(0), old, value);
    putElement(kX87Registers, add(top_, destination), chosen);
    filled_ = bitOr(filled_, shl(bitAnd(filled_, 1), destination));
}

void X87Stack::push(Value value) {
    top_ = add(top_, ~u64{0});
    filled_ = bitAnd(shl(filled_, 1), lowMask(kStackDepth));
    set(0, select(overflow_, indefinite(), value));
}

void X87Stack::pop(unsigned count) {
    top_ = add(top_, count);
    filled_ = lshr(filled_, count);
}

void X87Stack::rotate(int step) {
    top_ = add(top_, step);
    filled_ = zext(I32, rotr(trunc(I8, filled_), step & (kStackDepth - 1)));
}

void X87Stack::setConditions(u32 mask, Value bits) {
    const u32 kept = (fsw::kC0 | fsw::kC2 | fsw::kC3) & ~mask;
    put(slot::X87Conditions, kept == 0 ? bits : bitOr(bits, bitAnd(get(slot::X87Conditions), kept)));
}

void X87Stack::keepC1UnlessFault() {
    const Value old = get(slot::X87Report);
    c1_ = underflow_ ? select(underflow_, report_, old) : old;
}

void X87Stack::finish() {
    const Value oldTop = get(slot::X87Top);
    const Value oldFilled = get(slot::X87Filled);
    put(slot::X87Top, unlessCancelled(top_, oldTop));
    put(slot::X87Filled, unlessCancelled(filled_, oldFilled));
    put(slot::X87Raised, bitOr(get(slot::X87Raised), report_));
    put(slot::X87Report, c1_ ? c1_ : report_);
    notePointers();
}

// Intel SDM vol. 1, 8.1.8 and 8.1.9.
void X87Stack::notePointers() {
    const Value ip = t.nextIp(-static_cast<i64>(t.length()));
    put(slot::X87Ip, t.isFlat(Cs) ? ip : zext(I64, trunc(I32, ip)));
    put(slot::X87CodeSelector, get(slot::Selector0 + Cs));
    if (hasMemoryOperand()) {
        const Address data = address();
        put(slot::X87DataPointer, zext(I64, data.offset));
        put(slot::X87DataSelector, get(slot::Selector0 + data.segment));
    }
    if (unmasked_) {
        const auto& modrm = t.info().raw.modrm;
        const Value opcode =
            constant(I16, t.info().opcode % 8 << 8 | modrm.mod << 6 | modrm.reg << 3 | modrm.rm);
        const Value isPending = icmp(Predicate::Ne, unmasked_, 0);
        put(slot::X87Opcode, select(isPending, opcode, get(slot::X87Opcode)));
    }
}

}  // namespace glassbox::x86
