#pragma once

#include "cpu/x86/translator.h"

namespace glassbox::x86 {

// The stack pointer as an instruction moves it. RSP itself changes only in commit(), after every access.
class StackTop {
public:
    explicit StackTop(Translator& t, Gpr from = Rsp) : t_(t), start_(t.gpr(from, t.stackSize())) {}

    Address address() { return {Ss, t_.add(start_, moved_)}; }
    void move(i64 bytes) { moved_ += bytes; }
    void push(Value value) {
        move(-i64{t_.typeOf(value).bytes()});
        t_.store(address(), value);
    }
    Value pop(Type type) {
        const Value value = t_.load(type, address());
        move(type.bytes());
        return value;
    }
    void commit() { t_.setGpr(Rsp, address().offset); }

private:
    Translator& t_;
    Value start_;
    i64 moved_ = 0;
};

}  // namespace glassbox::x86
