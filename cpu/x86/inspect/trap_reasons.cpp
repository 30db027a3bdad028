#include "cpu/x86/inspect/trap_reasons.h"

#include "cpu/x86/names.h"

namespace glassbox::x86 {
namespace {

using emu::Reason;

Reason plainReason(Exception exception, const State& state) {
    switch (exception) {
        case Exception::DivideError: return {"the divisor is 0, or the quotient does not fit"};
        case Exception::BoundRange: return {"the index is out of bounds"};
        case Exception::InvalidOpcode: return {"the instruction is undefined"};
        case Exception::X87Error: return {"an earlier x87 instruction left an unmasked exception pending"};
        case Exception::DeviceNotAvailable:
            return {"the floating-point unit is disabled: CR0.{3} is set",
                    {},
                    (state.cr0 & cr0::kTs) != 0 ? "TS" : "EM"};
        default: return {"the instruction is not allowed"};
    }
}

Reason segmentReason(const State& state, unsigned cause) {
    const unsigned index = cause - static_cast<unsigned>(Cause::SegmentRead);
    const bool writes = index >= kSegmentCount;
    const Segment& segment = state.segments[index % kSegmentCount];
    const char* format = "the access is outside the segment in {3}, whose limit is {1:#x}";
    if (!segment.isPresent()) {
        format = "{3} holds the null selector";
    } else if (writes ? !segment.isWritable() : !segment.isReadable()) {
        format = writes ? "the segment in {3}, selector {0:#x}, is not writable"
                        : "the segment in {3}, selector {0:#x}, is not readable";
    }
    return {format, {segment.selector, segment.limit}, kSegmentNames[index % kSegmentCount]};
}

Reason reasonOf(Exception exception, Cause cause, const State& state) {
    switch (cause) {
        case Cause::Plain: return plainReason(exception, state);
        case Cause::Privilege: return {"it needs CPL 0, and the CPL is {}", {state.cpl}};
        case Cause::IoPrivilege: return {"the CPL, {}, is above the IOPL, {}", {state.cpl, state.iopl()}};
        case Cause::WrongMode: return {"the instruction is not enabled in this mode"};
        case Cause::NoFeature: return {"this CPU model does not have the instruction, in this mode at least"};
        case Cause::TooLong: return {"the instruction is longer than 15 bytes"};
        case Cause::NotCanonical: return {"the address is not canonical"};
        case Cause::PastCodeLimit: return {"it goes past the limit of CS, {:#x}", {state.segments[Cs].limit}};
        case Cause::ReservedMxcsr: return {"the value for MXCSR sets reserved bits"};
        case Cause::TimestampDisabled: return {"CR4.TSD keeps it for CPL 0"};
        case Cause::VirtualInterrupt:
            return {"a virtual interrupt is pending in VIP, or TF would be set, with IOPL {}",
                    {state.iopl()}};
        case Cause::SseDisabled:
            return {(state.cr0 & cr0::kEm) != 0 ? "MMX and SSE are disabled: CR0.EM is set"
                                                : "SSE is disabled: CR4.OSFXSR is clear"};
        case Cause::AvxDisabled:
            return {(state.cr4 & cr4::kOsXsave) == 0 ? "XSAVE and AVX are disabled: CR4.OSXSAVE is clear"
                                                     : "AVX is disabled: XCR0 is {:#x}",
                    {state.xcr0}};
        default: return segmentReason(state, static_cast<unsigned>(cause));
    }
}

}  // namespace

Fault faultOfTrap(u64 code, const State& state) {
    const auto exception = static_cast<Exception>(code & UINT8_MAX);
    if (exception == Exception::VmExit) {
        return {.exception = exception,
                .exit = {.code = static_cast<svm::ExitCode>(code >> kTrapCauseShift),
                         .length = static_cast<u8>(bitField(code, 8, 4))}};
    }
    return {exception, reasonOf(exception, static_cast<Cause>(code >> kTrapCauseShift), state)};
}

}  // namespace glassbox::x86
