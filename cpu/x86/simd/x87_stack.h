#pragma once

#include "cpu/x86/simd/control.h"

namespace glassbox::x86 {

// What a memory operand holds.
enum class Numbers : u8 { Floats, Integers };

// One x87 instruction, as a command to the IR's float stack and the notes that the unit takes of it.
class X87Stack : public ir::Builder {
public:
    using Action = ir::stack::Action;
    using Command = ir::stack::Command;

    static void run(Translator& t, void (*translate)(X87Stack&));

    bool hasMemoryOperand() const { return t.info().raw.modrm.mod != 3; }
    Address address() { return t.address(memoryOperand()); }
    unsigned namedRegister() const { return t.info().raw.modrm.rm; }  // The i of ST(i).

    // These complete a command with its source or destination. The second takes the instruction's own.
    static Command onRegister(Command command, unsigned index);
    Command onOperand(Command command, Numbers numbers = Numbers::Floats) const;
    Value loadOperand(Command command);

    // Gives an ir::Order, if the command compares.
    Value perform(Command command, Value operand = {});
    // Stores what the command gives, and performs it.
    void store(Command command);
    // Whether no unmasked exception would cancel the command. Null if all are masked.
    Value proceeds(Command command, Value operand);
    // Faults if the end of a destination of that size does.
    void checkTenBytes();

    Translator& t;

private:
    explicit X87Stack(Translator& translator) : Builder(translator.region()), t(translator) {}

    unsigned memoryOperand() const { return t.isMemory(0) ? 0 : 1; }
    bool heedsMasks() const { return simdModeOf(t).x87Unmasked != 0; }
    Command inMode(Command command) const;
    void notePointers();
    void noteOpcodeIf(Value condition);
};

// Makes a row's function of one that takes the stack and these arguments.
template <auto kTranslate, auto... kArguments>
void x87(Translator& t) {
    X87Stack::run(t, [](X87Stack& s) { kTranslate(s, kArguments...); });
}

}  // namespace glassbox::x86
