// Arm ARM J1: AArch64.TakeException().

#include "cpu/arm/arm_cpu.h"
#include "cpu/arm/syndrome.h"

namespace glassbox::arm {
namespace {

// Offsets in the vector table, by the kind of exception and by where it came from.
constexpr u64 kSynchronous = 0x000, kIrq = 0x080, kFiq = 0x100;
constexpr u64 kFromSpEl0 = 0x000, kFromSpEl1 = 0x200, kFromEl0 = 0x400;

bool reportsAddress(u32 esr, unsigned el) {
    const auto is = [&](ExceptionClass kind) { return classOf(esr) == classOf(syndromeFrom(el, kind, 0)); };
    return is(ExceptionClass::InstructionAbort) || is(ExceptionClass::DataAbort) ||
           classOf(esr) == ExceptionClass::PcAlignment;
}

}  // namespace

void ArmCpu::trap(u64 code, u64 detail) {
    pendingSyndrome_ = code;
    pendingAddress_ = detail;
    pendingAddressRegister_.reset();
}

void ArmCpu::deliverException() {
    state_.esr = pendingSyndrome_;
    if (reportsAddress(pendingSyndrome_, state_.el)) {
        state_.far = pendingAddressRegister_ ? state_.x[*pendingAddressRegister_] : pendingAddress_;
    }
    const bool isCall = classOf(pendingSyndrome_) == ExceptionClass::SupervisorCall;
    enterHandler(kSynchronous, isCall ? pc() + 4 : pc());
}

bool ArmCpu::takeInterrupt() {
    const u64 unmasked = state_.raisedLines & ~state_.daif;
    if (unmasked == 0 || activity_ == Activity::Off) {
        return false;
    }
    enterHandler((unmasked & pstate::kF) != 0 ? kFiq : kIrq, pc());
    return true;
}

void ArmCpu::enterHandler(u64 vectorOffset, u64 returnAddress) {
    const u64 origin = state_.el == 0 ? kFromEl0 : (state_.usesSpEl1 ? kFromSpEl1 : kFromSpEl0);
    state_.spsr = state_.pstate();
    state_.elr = returnAddress;
    state_.el = 1;
    state_.selectStackPointer(true);
    state_.daif = pstate::kDaif;
    state_.illegalState = state_.softwareStep = false;
    setPc(jumpDestination(state_.vbar + origin + vectorOffset));
}

}  // namespace glassbox::arm
