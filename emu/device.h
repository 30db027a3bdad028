#pragma once

#include <span>

#include "emu/bus.h"
#include "emu/register.h"

namespace glassbox::emu {

// A part of a machine. The bus reaches it through its register table: an access may have any width and
// alignment, and bytes that no register covers read as zero and ignore writes.
class Device : public BusTarget {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    virtual std::span<const Register> registers() const { return {}; }
    // Called at power-on too.
    virtual void reset() {}
    virtual void visitState(StateVisitor&) {}

    u64 read(u64 offset, unsigned bytes) final;
    void write(u64 offset, unsigned bytes, u64 value) final;
    u64 peek(u64 offset, unsigned bytes) final;
};

}  // namespace glassbox::emu
