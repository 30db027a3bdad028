#pragma once

#include <optional>

#include "cpu/x86/svm/exit.h"
#include "emu/processor/exception_history.h"

namespace glassbox::x86 {

class X86Cpu;
struct Fault;
struct Model;

// An interrupt or an exception on its way to a handler.
struct Event {
    enum class Source : u8 {
        Fault,
        Between,   // A debug trap, between two instructions.
        Software,  // INT n, INT3 or INTO, which need the gate's permission.
        Interrupt,
        Nmi,
    };

    u8 vector;
    Source source;
    u64 returnIp;
    u32 flags;  // The image to save.
    std::optional<u32> errorCode;
    emu::Reason reason;

    svm::EventInfo info() const;
};

// Returns the linear address of the handler. Throws the Fault that it meets, without the EXT bit.
u64 enterHandler(X86Cpu& cpu, const Event& event);
// Sets that bit, for a fault that came in delivering any event but INT n, INT3 and INTO.
void markExternal(const Model& model, Fault& fault);

}  // namespace glassbox::x86
