#include "cpu/x86/simd/x87_stack.h"

namespace glassbox::x86 {

using ir::extended::Format;

namespace {

Type typeFor(Format format) {
    if (format == Format::Extended) {
        return ir::F80;
    }
    return isInteger(format) ? ir::intType(bitsOf(format)) : ir::floatType(bitsOf(format));
}

}  // namespace

void X87Stack::run(Translator& t, void (*translate)(X87Stack&)) {
    if (admitX87(t)) {
        waitForX87(t);
        X87Stack stack{t};
        translate(stack);
        stack.notePointers();
    }
}

X87Stack::Command X87Stack::onRegister(Command command, unsigned index) {
    command.namesRegister = 1;
    command.index = index;
    return command;
}

X87Stack::Command X87Stack::onOperand(Command command, Numbers numbers) const {
    if (!hasMemoryOperand()) {
        return onRegister(command, namedRegister());
    }
    const bool isInteger = numbers == Numbers::Integers;
    switch (t.operand(memoryOperand()).size) {
        case 16: command.format = Format::Int16; break;
        case 32: command.format = isInteger ? Format::Int32 : Format::Single; break;
        case 64: command.format = isInteger ? Format::Int64 : Format::Double; break;
        default: command.format = Format::Extended;
    }
    return command;
}

Value X87Stack::loadOperand(Command command) {
    return hasMemoryOperand() ? t.load(typeFor(command.format), address()) : Value{};
}

X87Stack::Command X87Stack::inMode(Command command) const {
    command.heedsMasks = heedsMasks() ? 1 : 0;
    return command;
}

Value X87Stack::perform(Command command, Value operand) {
    const Value result = commandStack(t, inMode(command), operand);
    if (!heedsMasks()) {
        return result;
    }
    noteOpcodeIf(t.isNonzero(bitAnd(result, ir::stack::kRaisedUnmasked)));
    return bitAnd(result, ~ir::stack::kRaisedUnmasked);
}

Value X87Stack::proceeds(Command command, Value operand) {
    return heedsMasks() ? peekAtStack(t, I1, inMode(command), operand) : Value{};
}

void X87Stack::checkTenBytes() {
    t.linear(address(), ir::F80.bytes(), true);
    t.load(I16, t.displaced(address(), sizeof(u64)), {.forWrite = true});
}

// The JIT makes one host instruction of the peeks, the store and the command, if nothing comes between them.
void X87Stack::store(Command command) {
    const Type type = typeFor(command.format);
    if (type == ir::F80) {
        checkTenBytes();
    }
    const Value pointer = emit(Op::IntToPtr, ir::Ptr, {t.linear(address(), type.bytes(), true)});
    const ir::AccessMode mode = t.accessMode(type, address().segment, {});
    const Value zero = t.boolean(false);
    const Value condition = proceeds(command, zero);
    const Value data = peekAtStack(t, type, inMode(command), zero);
    if (condition) {
        storeIf(condition, pointer, data, mode);
    } else {
        Builder::store(pointer, data, mode);
    }
    perform(command, zero);
}

// Intel SDM vol. 1, 8.1.8.
void X87Stack::notePointers() {
    const Value ip = t.nextIp(-static_cast<i64>(t.length()));
    put(slot::X87Ip, t.isFlat(Cs) ? ip : zext(I64, trunc(I32, ip)));
    put(slot::X87CodeSelector, get(slot::Selector0 + Cs));
    if (hasMemoryOperand()) {
        const Address data = address();
        put(slot::X87DataPointer, zext(I64, data.offset));
        put(slot::X87DataSelector, get(slot::Selector0 + data.segment));
    }
}

// 8.1.9.
void X87Stack::noteOpcodeIf(Value condition) {
    const auto& modrm = t.info().raw.modrm;
    const Value opcode = constant(I16, t.info().opcode % 8 << 8 | modrm.mod << 6 | modrm.reg << 3 | modrm.rm);
    put(slot::X87Opcode, select(condition, opcode, get(slot::X87Opcode)));
}

}  // namespace glassbox::x86
