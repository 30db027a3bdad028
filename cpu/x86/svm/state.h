#pragma once

#include "cpu/x86/control_bits.h"
#include "cpu/x86/svm/vmcb.h"
#include "emu/base/state_visitor.h"

// AMD APM vol. 2, chapter 15: the secure virtual machine.
namespace glassbox::x86::svm {

inline constexpr u64 kLocked = 1 << 3, kDisabled = 1 << 4;  // In the MSR VM_CR.

// The manual lets a CPU keep the host's state to itself, and hold on to the VMCB's controls while the guest
// runs. This one does both.
struct State {
    bool gif = true;
    bool isGuest = false;
    bool hasNestedPaging = false;
    u8 virtualVector = 0;
    u32 interruptControl = 0;
    u32 virtualLines = 0;  // Derived: the virtual interrupt, if its priority suffices, at the bit of IF.
    std::array<u64, kInterceptWords> intercepts{};
    u64 vmcb = 0, portMap = 0, msrMap = 0, tscOffset = 0, nestedRoot = 0;
    EventInfo injection;  // It comes before the guest's first instruction.
    u64 injectionReturnIp = 0;
    SaveArea host{};
    u64 controlMsr = 0, hostSaveAddress = 0;

    bool isIntercepted(ExitCode code) const {
        const auto number = static_cast<unsigned>(code);
        return isGuest && bitSet(intercepts[number / 64], number % 64);
    }
    bool usesNestedPaging() const { return isGuest && hasNestedPaging; }
    // The guest's IF and CR8 then govern only virtual interrupts.
    bool masksVirtually() const { return isGuest && (interruptControl & virtual_interrupt::kMasking) != 0; }
    bool hasVirtualGif() const { return isGuest && (interruptControl & virtual_interrupt::kHasGif) != 0; }
    unsigned virtualPriority() const { return bitField(interruptControl, 0, 4); }

    void setVirtualPriority(unsigned priority) {
        setInterruptControl((interruptControl & ~virtual_interrupt::kTaskPriority) | priority);
    }
    void setInterruptControl(u32 value) {
        using namespace virtual_interrupt;
        interruptControl = value;
        const bool isHighEnough =
            (value & kIgnoresPriority) != 0 || bitField(value, kPriorityShift, 4) > virtualPriority();
        const bool isHeld = (value & (kHasGif | kGif)) == kHasGif;
        virtualLines = (value & kRequest) != 0 && isHighEnough && !isHeld ? rflags::kIf : 0;
    }

    void visitState(emu::StateVisitor& v) {
        v("gif", gif)("is_guest", isGuest)("has_nested_paging", hasNestedPaging)("intercepts", intercepts);
        v("virtual_vector", virtualVector)("interrupt_control", interruptControl);
        v("vmcb", vmcb)("port_map", portMap)("msr_map", msrMap)("tsc_offset", tscOffset);
        v("nested_root", nestedRoot)("injection", injection)("injection_return_ip", injectionReturnIp);
        v("host", host)("vm_cr", controlMsr)("vm_hsave_pa", hostSaveAddress);
        setInterruptControl(interruptControl);
    }
};

}  // namespace glassbox::x86::svm
