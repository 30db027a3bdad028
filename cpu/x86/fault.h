#pragma once

#include <optional>

#include "cpu/x86/svm/exit.h"
#include "emu/processor/exception_history.h"

namespace glassbox::x86 {

// Intel SDM vol. 3, table 6-1.
enum class Exception : u8 {
    DivideError = 0,
    Debug = 1,
    Nmi = 2,
    Breakpoint = 3,
    Overflow = 4,
    BoundRange = 5,
    InvalidOpcode = 6,
    DeviceNotAvailable = 7,
    DoubleFault = 8,
    InvalidTss = 10,
    SegmentNotPresent = 11,
    StackFault = 12,
    GeneralProtection = 13,
    PageFault = 14,
    X87Error = 16,
    AlignmentCheck = 17,
    SimdError = 19,
    VmExit = 0xff,  // It has no vector, but it abandons an instruction as the others do.
};

constexpr bool namesSelector(Exception exception) {
    return exception >= Exception::InvalidTss && exception <= Exception::GeneralProtection;
}

constexpr bool hasErrorCode(Exception exception) {
    using enum Exception;
    return namesSelector(exception) || exception == DoubleFault || exception == PageFault ||
           exception == AlignmentCheck;
}

// An exception that abandons its instruction. System code throws one; see system/helper.h.
struct Fault {
    Exception exception;
    emu::Reason reason;
    u32 errorCode = 0;
    u64 address = 0;  // For CR2.
    // The linear address of the instruction that takes the blame, if a task switch has moved on to another.
    std::optional<u64> pc;
    svm::Exit exit{};  // For an intercepted exception, only its `interrupted` and `length` count.
};

// Why translated code raises an exception. Plain is what the exception means when nothing more is known.
enum class Cause : u8 {
    Plain,
    Privilege,
    IoPrivilege,
    WrongMode,
    NoFeature,
    TooLong,
    NotCanonical,
    PastCodeLimit,
    ReservedMxcsr,
    SseDisabled,
    AvxDisabled,
    TimestampDisabled,
    VirtualInterrupt,
    SegmentRead,  // Plus the SegmentId, as is the next.
    SegmentWrite = SegmentRead + 6,
};

inline constexpr unsigned kTrapCauseShift = 12;

// An IR trap's code is this, with an error code of 0,
constexpr u64 trapCode(Exception exception, Cause cause) {
    return static_cast<u64>(exception) | static_cast<u64>(cause) << kTrapCauseShift;
}
// or else this: an x87 instruction meets a pending error while CR0.NE is clear, and waits for an interrupt.
inline constexpr u64 kX87Freeze = 0x101;
// An intercepted instruction has this one.
constexpr u64 trapCode(svm::ExitCode code, unsigned length) {
    return static_cast<u64>(Exception::VmExit) | u64{length} << 8 | static_cast<u64>(code) << kTrapCauseShift;
}

}  // namespace glassbox::x86
