#pragma once

#include <functional>
#include <string_view>

#include "cpu/x86/system/descriptor.h"
#include "tests/differential/x86_system/subject.h"

namespace glassbox::x86::system_fuzz {

// The same bytes of memory in both outcomes.
struct Field {
    u32 address;
    u64 ours, theirs;
    u64 original;
};

// One case's two outcomes, and the questions that rules ask about them.
struct Dispute {
    const Case& given;
    const Trial& trial;
    Outcome& bochs;

    const Registers& start() const { return given.registers; }
    const Registers& ours() const { return trial.outcome.registers; }
    Registers& theirs() const { return bochs.registers; }

    // Whether one of the case's instructions begins so, after its prefixes.
    bool runs(std::initializer_list<u8> opcode) const;
    bool hasPrefix(u8 prefix) const;
    bool runsFarCall() const;
    // The first of our CPU's events with that vector whose reason has those words in its format or its name.
    const emu::ExceptionRecord* raised(Exception exception, std::string_view words = "") const;
    bool hasFaulted() const;
    Descriptor descriptorOf(u16 selector) const;

    // Gives Bochs's outcome our value in each field of that size which differs and passes the test.
    void acceptFields(unsigned bytes, const std::function<bool(const Field&)>& test) const;
};

}  // namespace glassbox::x86::system_fuzz
