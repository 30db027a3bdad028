#pragma once

#include "cpu/x86/x86_cpu.h"

// Memory for helpers and for the delivery of events. Each function throws the Fault that it meets.
namespace glassbox::x86 {

// At the current privilege. At most 32 bytes.
void accessLinear(X86Cpu& cpu, const ir::Access& access, void* data);
// The CPU's own accesses to its tables, which are a supervisor's at any privilege. At most 8 bytes.
u64 readSystem(X86Cpu& cpu, u64 address, unsigned bytes);
void writeSystem(X86Cpu& cpu, u64 address, unsigned bytes, u64 value);

// A stack that is being worked on. A transfer makes all its checks before it changes anything, so memory
// changes only in write(), and the registers only in commit().
class Stack {
public:
    // SS:rSP, as they are.
    explicit Stack(X86Cpu& cpu);
    // One that code at `cpl` is about to use. Running off it raises #SS with `errorCode`.
    Stack(X86Cpu& cpu, const Segment& segment, u64 pointer, unsigned cpl, bool is64Bit, u32 errorCode = 0);

    // The pushes onto one stack are all of one size.
    void push(u64 value, unsigned bytes);
    u64 pop(unsigned bytes);
    void release(u64 bytes) { pointer_ = (pointer_ + bytes) & mask_; }
    // Has write() store the segment's attributes, with the accessed bit, in its descriptor.
    void markAccessed(u64 attributesAddress);
    // Raises the #SS that so many pushes would.
    void requireRoom(unsigned pushes, unsigned bytes) const;
    // Writes the pushes so far, for a transfer that has made its checks and goes on to read memory.
    void flush();
    void write() const;
    // Loads SS and as much of RSP as the stack's size covers.
    void commit() const;

private:
    static constexpr unsigned kMostPushes = 10;  // By an exception in virtual-8086 mode.

    void checkRoom(unsigned bytes, bool isStore) const;
    void access(u64 pointer, unsigned bytes, bool isStore, bool isImplicit, u64& value) const;
    void writePushes() const;

    X86Cpu& cpu_;
    Segment segment_;
    u64 mask_;
    u64 pointer_;
    bool isInner_;  // Reached as the CPU reaches its tables, because the running code could not.
    unsigned cpl_;
    u32 errorCode_;
    std::optional<u64> attributesAddress_;
    unsigned pushBytes_ = 0;
    unsigned pushCount_ = 0;
    std::array<u64, kMostPushes> pushes_;
};

}  // namespace glassbox::x86
