#pragma once

#include "cpu/x86/simd/control.h"
#include "ir/extended.h"

namespace glassbox::x86 {

// What a memory operand holds.
enum class Numbers : u8 { Floats, Integers };

// The register stack during one x87 instruction, with no branch: a stack fault or an unmasked exception
// only changes which values are chosen. An instruction reads, computes, calls decide(), and then writes.
class X87Stack : public ir::Builder {
public:
    static void run(Translator& t, void (*translate)(X87Stack&));

    bool hasMemoryOperand() const { return t.info().raw.modrm.mod != 3; }
    Address address() { return t.address(memoryOperand()); }
    ir::extended::Format memoryFormat(Numbers numbers) const;
    Value loadOperand();                                              // Of at most 64 bits, as they are.
    unsigned namedRegister() const { return t.info().raw.modrm.rm; }  // The i of ST(i).

    Value number(u16 signAndExponent, u64 significand) {
        return constant(ir::I64x2, ir::Bits{significand, signAndExponent});
    }
    Value indefinite() { return number(0xffff, u64{3} << 62); }
    Value signBit() { return number(0x8000, 0); }
    Value signAndExponent(Value value) { return extractLane(bitcast(ir::I16x8, value), 4); }

    // With no check.
    Value peek(unsigned index) { return getElement(kX87Registers, add(top_, index)); }
    Value isEmpty(unsigned index) { return lacksAny(1U << index); }
    // After a stack underflow, the first gives the indefinite. The second gives a value that makes any
    // function invalid, and is also that if ST(`partner`) is empty.
    Value fetch(unsigned index);
    Value operand(unsigned index, unsigned partner);
    Value operand(unsigned index) { return operand(index, index); }
    Value underflows() const { return underflow_; }
    // Checks for stack overflow. Returns whether there is any stack fault.
    Value makeRoom();
    Value unsupported() { return number(1, 0); }

    // The instruction's report takes in that of the result.
    Value compute(ir::extended::Task task, Value a, Value b = {});
    void roundTowardZero() { truncates_ = true; }
    Value report() const { return report_; }
    void setReport(Value report) { report_ = report; }

    // Works out whether one of these exceptions is unmasked, which cancels the writes.
    void decide(u32 cancelling = kEarlyExceptions);
    void cancelIf(Value condition);
    // Null if the instruction always goes on.
    Value proceeds() const { return proceeds_; }
    Value unlessCancelled(Value changed, Value old) {
        return proceeds_ ? select(proceeds_, changed, old) : changed;
    }

    void set(unsigned index, Value value);
    void copyIfFilled(unsigned destination);  // From ST(0).
    void push(Value value);
    void pop(unsigned count = 1);
    void free(unsigned index) { filled_ = bitAnd(filled_, ~(1U << index)); }
    // Moves TOP, and leaves the tags with their registers.
    void rotate(int step);
    // Of C0, C2 and C3, those in `mask`.
    void setConditions(u32 mask, Value bits);
    // Otherwise C1 comes from the report.
    void setC1(Value truth) {
        c1_ = select(truth, constant(I32, ir::extended::kRoundedAway), constant(I32, 0));
    }
    void keepC1UnlessFault();

    Translator& t;

private:
    explicit X87Stack(Translator& translator);

    unsigned memoryOperand() const { return t.isMemory(0) ? 0 : 1; }
    Value lacksAny(unsigned registers) { return icmp(Predicate::Ne, bitAnd(bitNot(filled_), registers), 0); }
    Value noteUnderflow(unsigned registers);
    void finish();
    void notePointers();

    const bool isUnmasked_;
    bool truncates_ = false;
    Value top_;
    Value filled_;
    Value report_;
    Value underflow_;
    Value overflow_;
    Value unmasked_;  // The exceptions that this instruction leaves pending.
    Value proceeds_;
    Value c1_;
};

// Makes a row's function of one that takes the stack and these arguments.
template <auto kTranslate, auto... kArguments>
void x87(Translator& t) {
    X87Stack::run(t, [](X87Stack& s) { kTranslate(s, kArguments...); });
}

}  // namespace glassbox::x86
