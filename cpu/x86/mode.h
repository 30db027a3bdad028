#pragma once

#include "ir/integers.h"

namespace glassbox::x86 {

// Long is IA-32e mode: 64-bit code, or compatibility mode.
enum class Operation : u64 { Real, Protected, Virtual8086, Long };

// All the state that translation may depend on.
struct Mode {
    u64 simd : 16 = 0;  // From simdMode().

    Operation operation : 2 = Operation::Real;
    u64 is64Bit : 1 = 0;
    u64 bigCode : 1 = 0;   // CS.D, outside 64-bit mode.
    u64 bigStack : 1 = 0;  // SS.B, likewise.
    u64 cpl : 2 = 0;
    u64 passesIopl : 1 = 0;  // CPL <= IOPL
    // By SegmentId, for ES, CS, SS and DS in protected and compatibility mode: nothing to add or check.
    u64 flatSegments : 4 = 0;
    u64 checksAlignment : 1 = 0;
    u64 singleSteps : 1 = 0;  // TF
    u64 allowsFsGsBase : 1 = 0;
    // A bit for each breakpoint that is enabled, and the R/W and LEN fields of those, as DR7 has them.
    u64 breakpoints : 4 = 0;
    u64 breakpointFields : 16 = 0;
    u64 hasFiveLevels : 1 = 0;
    u64 virtualisesIf : 1 = 0;         // By CR4.VME in virtual-8086 mode, or else by CR4.PVI at CPL 3.
    u64 owesVirtualInterrupt : 1 = 0;  // There, VIF and VIP are both set.
    u64 isGuest : 1 = 0;               // Of a hypervisor.
    u64 unused : 9 = 0;

    bool debugs() const { return singleSteps != 0 || breakpoints != 0; }
    bool usesDescriptors() const { return operation == Operation::Protected || operation == Operation::Long; }
};
static_assert(sizeof(Mode) == sizeof(u64));

}  // namespace glassbox::x86
