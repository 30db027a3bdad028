#pragma once

#include "cpu/arm/processor_mode.h"

namespace glassbox::arm {

// ESR_EL1.EC. Each class that is marked is followed by the one for an exception from EL1.
enum class ExceptionClass : u8 {
    Unknown = 0x00,
    Wait = 0x01,
    Cp15 = 0x03,
    Cp15Pair = 0x04,
    Cp14 = 0x05,
    FpAccess = 0x07,
    Cp14Pair = 0x0c,
    IllegalState = 0x0e,
    SupervisorCall32 = 0x11,
    SupervisorCall = 0x15,
    SystemRegister = 0x18,
    InstructionAbort = 0x20,  // From EL0.
    PcAlignment = 0x22,
    DataAbort = 0x24,  // From EL0.
    SpAlignment = 0x26,
    Breakpoint = 0x30,    // From EL0.
    SoftwareStep = 0x32,  // From EL0.
    Watchpoint = 0x34,    // From EL0.
    Bkpt = 0x38,
    Brk = 0x3c,
    // Ours, and no exception: an MSR or CPS that changes the processor mode is finished out of line. The ISS
    // has the CPSR's fields to write, and the trap's detail the value.
    ModeChange = 0x3f,
};

inline constexpr u32 kWideInstruction = 1 << 25;  // ESR_EL1.IL

// The value of ESR_EL1, which also serves as the code of an IR trap. IL is always set in A64.
constexpr u32 syndrome(ExceptionClass kind, u32 iss = 0) {
    return static_cast<u32>(kind) << 26 | kWideInstruction | iss;
}
constexpr u32 syndromeFrom(unsigned el, ExceptionClass kindFromEl0, u32 iss) {
    return syndrome(kindFromEl0, iss) + (el << 26);
}
constexpr ExceptionClass classOf(u32 esr) { return static_cast<ExceptionClass>(esr >> 26); }
// The same for a class from EL1 as for its twin from EL0.
constexpr ExceptionClass classAtEl0(u32 esr) {
    const bool hasTwin = classOf(esr) >= ExceptionClass::InstructionAbort;
    return classOf(hasTwin ? esr & ~(1U << 26) : esr);
}

// Where a 32-bit EL1 takes an exception of that class.
constexpr Vector vectorFor(ExceptionClass kindAtEl0) {
    using enum ExceptionClass;
    switch (kindAtEl0) {
        case SupervisorCall32: return Vector::Call;
        case DataAbort:
        case Watchpoint: return Vector::DataAbort;
        case InstructionAbort:
        case PcAlignment:
        case Breakpoint:
        case Bkpt: return Vector::PrefetchAbort;
        default: return Vector::Undefined;
    }
}

namespace iss {
inline constexpr u32 kAlwaysCondition = 0x1e << 20;  // CV and COND, as A64 reports them.
inline constexpr u32 kWrite = 1 << 6;
inline constexpr u32 kCacheMaintenance = 1 << 8;
inline constexpr unsigned kDomainShift = 10;  // Ours, for aborts that are taken to AArch32.
inline constexpr u32 kSteppedValid = 1 << 24;
inline constexpr u32 kSteppedLoadExclusive = 1 << 6;
}  // namespace iss

// Fault status codes, for ESR and PAR. The first six take the level of the walk in their low two bits.
namespace fault {
inline constexpr u32 kAddressSize = 0x00;
inline constexpr u32 kTranslation = 0x04;
inline constexpr u32 kAccessFlag = 0x08;
inline constexpr u32 kPermission = 0x0c;
inline constexpr u32 kExternalOnWalk = 0x14;
inline constexpr u32 kDomain = 0x3c;
inline constexpr u32 kExternal = 0x10;
inline constexpr u32 kAlignment = 0x21;
inline constexpr u32 kDebug = 0x22;

constexpr u32 withoutLevel(u32 status) { return status & ~3U; }
// The five bits that stand for it where translation tables have short descriptors.
constexpr u32 inShortForm(u32 status) {
    const bool isPage = (status & 3) == 2;
    switch (withoutLevel(status)) {
        case kTranslation: return isPage ? 0b00111 : 0b00101;
        case kAccessFlag: return isPage ? 0b00110 : 0b00011;
        case kDomain: return isPage ? 0b01011 : 0b01001;
        case kPermission: return isPage ? 0b01111 : 0b01101;
        case kExternalOnWalk: return isPage ? 0b01110 : 0b01100;
        case kExternal: return 0b01000;
        default: return status == kDebug ? 0b00010 : 0b00001;
    }
}
}  // namespace fault

}  // namespace glassbox::arm
