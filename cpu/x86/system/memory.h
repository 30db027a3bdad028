#pragma once

#include "cpu/x86/x86_cpu.h"

// Memory for helpers and for the delivery of events. Each function throws the Fault that it meets.
namespace glassbox::x86 {

// At the current privilege. At most 32 bytes.
void accessLinear(X86Cpu& cpu, const ir::Access& access, void* data);
// The CPU's own accesses to its tables, which are a supervisor's at any privilege. At most 8 bytes.
u64 readSystem(X86Cpu& cpu, u64 address, unsigned bytes);
void writeSystem(X86Cpu& cpu, u64 address, unsigned bytes, u64 value);

// A stack that is being worked on. The registers change only in commit().
class Stack {
public:
    // SS:rSP, as they are.
    explicit Stack(X86Cpu& cpu);
    // One that code at `cpl` is about to use. Running off it raises #SS with `errorCode`.
    Stack(X86Cpu& cpu, const Segment& segment, u64 pointer, unsigned cpl, bool is64Bit, u32 errorCode = 0);

    void push(u64 value, unsigned bytes);
    u64 pop(unsigned bytes);
    void release(u64 bytes) { pointer_ = (pointer_ + bytes) & mask_; }
    // Loads SS and as much of RSP as the stack's size covers.
    void commit() const;

private:
    void access(unsigned bytes, bool isStore, u64& value);

    X86Cpu& cpu_;
    Segment segment_;
    u64 mask_;
    u64 pointer_;
    bool isInner_;  // Reached as the CPU reaches its tables, because the running code could not.
    u32 errorCode_;
};

}  // namespace glassbox::x86
