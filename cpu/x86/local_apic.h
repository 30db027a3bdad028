#pragma once

#include <optional>

#include "ir/integers.h"

namespace glassbox::x86 {

// What a CPU needs of the interrupt controller that the board gives it.
class LocalApic {
public:
    static constexpr u32 kBaseMsr = 0x1b, kTscDeadlineMsr = 0x6e0, kFirstX2Msr = 0x800, kLastX2Msr = 0x8ff;

    virtual ~LocalApic() = default;

    // The CPU takes the interrupt that INTR asks for, from the APIC or from the 8259 behind it. Returns its
    // vector.
    virtual u8 acknowledgeInterrupt() = 0;
    // The MSRs above. Empty, or false, raises #GP.
    virtual std::optional<u64> readMsr(u32 index) = 0;
    virtual bool writeMsr(u32 index, u64 value) = 0;
    // The TPR, whose top four bits are CR8.
    virtual u8 taskPriority() const = 0;
    virtual void setTaskPriority(u8 priority) = 0;
    // For CPUID: the enable bit of the base MSR, and the initial APIC ID.
    virtual bool isGloballyEnabled() const = 0;
    virtual u32 initialId() const = 0;
    // The guest has written the TSC, so a TSC deadline now falls at another time.
    virtual void timestampMoved() = 0;
};

}  // namespace glassbox::x86
