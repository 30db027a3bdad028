// Pushes, pops and stack frames.

#include "cpu/x86/integer/stack.h"

#include "cpu/x86/system/special_moves.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

void push(Translator& t) {
    if (t.registerClass(0) == ZYDIS_REGCLASS_SEGMENT) {
        return pushSegment(t);
    }
    const Value value = t.read(0);
    StackTop stack{t};
    stack.push(value);
    stack.commit();
}

void pop(Translator& t) {
    if (t.registerClass(0) == ZYDIS_REGCLASS_SEGMENT) {
        return popSegment(t);
    }
    StackTop stack{t};
    const Value value = stack.pop(t.operandSize());
    if (t.isRegister(0)) {
        stack.commit();
        return t.write(0, value);
    }
    // An address that uses the stack pointer sees it after the pop.
    const ZydisRegister base = t.operand(0).mem.base;
    const bool usesStackPointer = base == ZYDIS_REGISTER_ESP || base == ZYDIS_REGISTER_RSP;
    t.store(t.displaced(t.address(0), usesStackPointer ? t.operandSize().bytes() : 0), value);
    stack.commit();
}

void pushAll(Translator& t) {
    StackTop stack{t};
    for (unsigned number = Rax; number <= Rdi; ++number) {
        stack.push(t.gpr(number, t.operandSize()));
    }
    stack.commit();
}

void popAll(Translator& t) {
    StackTop stack{t};
    std::array<Value, Rdi + 1> values;
    for (int number = Rdi; number >= Rax; --number) {
        values[number] = stack.pop(t.operandSize());
    }
    for (unsigned number = Rax; number <= Rdi; ++number) {
        if (number == Rsp) {
            stack.commit();
        } else {
            t.setGpr(number, values[number]);
        }
    }
}

void enter(Translator& t) {
    const Type type = t.operandSize();
    const unsigned level = t.immediate(1) % 32;
    StackTop stack{t};
    stack.push(t.gpr(Rbp, type));
    Value frame = t.resize(type, stack.address().offset);
    if (type.bits() > t.stackSize().bits()) {
        frame = t.bitOr(frame, t.bitAnd(t.gpr(Rsp, type), ~lowMask(t.stackSize().bits())));
    }
    StackTop outerFrames{t, Rbp};
    for (unsigned copied = 1; copied < level; ++copied) {
        outerFrames.move(-i64{type.bytes()});
        stack.push(t.load(type, outerFrames.address()));
    }
    if (level != 0) {
        stack.push(frame);
    }
    stack.move(-static_cast<i64>(t.immediate(0)));
    t.load(I8, stack.address(), {.forWrite = true});  // It faults if the new top could not be written.
    stack.commit();
    t.setGpr(Rbp, frame);
}

void leave(Translator& t) {
    StackTop stack{t, Rbp};
    const Value outerFrame = stack.pop(t.operandSize());
    stack.commit();
    t.setGpr(Rbp, outerFrame);
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_PUSH, push},      Row{ZYDIS_MNEMONIC_POP, pop},     Row{ZYDIS_MNEMONIC_PUSHA, pushAll},
    Row{ZYDIS_MNEMONIC_PUSHAD, pushAll}, Row{ZYDIS_MNEMONIC_POPA, popAll}, Row{ZYDIS_MNEMONIC_POPAD, popAll},
    Row{ZYDIS_MNEMONIC_ENTER, enter},    Row{ZYDIS_MNEMONIC_LEAVE, leave},
};

}  // namespace

Rows stackRows() { return kRows; }

}  // namespace glassbox::x86
