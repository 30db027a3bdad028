#pragma once

#include <string>

#include "emu/processor/exception_history.h"

namespace glassbox::x86::svm {

// One that a hypervisor can ask for is also the number of its bit among the intercepts.
enum class ExitCode : u16 {
    // To these five, add the number of the register or the vector.
    ControlRead = 0,
    ControlWrite = 0x10,
    DebugRead = 0x20,
    DebugWrite = 0x30,
    Exception = 0x40,
#define EXIT(name, text, code) name = (code),
#include "cpu/x86/svm/exits.inc"
#undef EXIT
};

constexpr ExitCode operator+(ExitCode first, unsigned number) {
    return static_cast<ExitCode>(static_cast<unsigned>(first) + number);
}

enum class EventType : u8 { Interrupt = 0, Nmi = 2, Exception = 3, Software = 4 };

// AMD APM vol. 2, 15.20: EVENTINJ, and EXITINTINFO.
struct EventInfo {
    u64 bits = 0;

    static constexpr u64 kHasErrorCode = 1 << 11, kValid = u64{1} << 31;

    static EventInfo of(EventType type, u8 vector) { return {kValid | static_cast<u64>(type) << 8 | vector}; }
    EventInfo withErrorCode(u32 code) const { return {bits | kHasErrorCode | u64{code} << 32}; }

    bool isValid() const { return (bits & kValid) != 0; }
    u8 vector() const { return bits; }
    EventType type() const { return static_cast<EventType>(bitField(bits, 8, 3)); }
    bool hasErrorCode() const { return (bits & kHasErrorCode) != 0; }
    u32 errorCode() const { return bits >> 32; }
};

// What a #VMEXIT tells the hypervisor.
struct Exit {
    ExitCode code{};
    u64 info1 = 0, info2 = 0;
    u8 length = 0;          // Of the instruction, if that is what was intercepted.
    EventInfo interrupted;  // The event that was being delivered.
};

// Such as VMEXIT_CR3_WRITE.
std::string nameOf(ExitCode code);
// For an exit that no failed check explains.
emu::Reason reasonOf(const Exit& exit);

}  // namespace glassbox::x86::svm
