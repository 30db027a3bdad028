// Arm ARM J1: AArch64.TakeException().

#include "cpu/arm/arm_cpu.h"
#include "cpu/arm/syndrome.h"

namespace glassbox::arm {
namespace {

// Offsets in the vector table, by the kind of exception and by where it came from.
constexpr u64 kSynchronous = 0x000, kIrq = 0x080, kFiq = 0x100;
constexpr u64 kFromSpEl0 = 0x000, kFromSpEl1 = 0x200, kFromEl0 = 0x400;

}  // namespace

void ArmCpu::trap(u64 code, u64 detail) {
    pendingSyndrome_ = code;
    pendingAddress_ = detail;
    pendingAddressRegister_.reset();
}

void ArmCpu::deliverException() {
    using enum ExceptionClass;
    const ExceptionClass kind = classOf(pendingSyndrome_);
    const auto is = [&](ExceptionClass fromEl0) {
        return kind == classOf(syndromeFrom(state_.el, fromEl0, 0));
    };
    state_.esr = pendingSyndrome_ | (is(SoftwareStep) ? state_.steppedSyndrome : 0);
    if (is(InstructionAbort) || is(DataAbort) || is(Watchpoint) || kind == PcAlignment) {
        state_.far = pendingAddressRegister_ ? state_.x[*pendingAddressRegister_] : pendingAddress_;
    }
    emu::ExceptionRecord record{
        .code = static_cast<u32>(state_.esr), .address = state_.far, .from = {.pc = pc()}};
    if (kind == SupervisorCall) {  // The only instruction that completes by its exception.
        record.kind = emu::ExceptionRecord::Kind::SystemCall;
        setPc(pc() + 4);
        state_.softwareStep = false;
    }
    enterHandler(kSynchronous, record);
}

bool ArmCpu::takeInterrupt() {
    const u64 unmasked = state_.raisedLines & ~state_.daif;
    if (unmasked == 0 || activity_ == Activity::Off) {
        return false;
    }
    const bool isFast = (unmasked & pstate::kF) != 0;
    enterHandler(isFast ? kFiq : kIrq,
                 {.kind = emu::ExceptionRecord::Kind::Interrupt, .code = isFast, .from = {.pc = pc()}});
    return true;
}

void ArmCpu::enterHandler(u64 vectorOffset, emu::ExceptionRecord record) {
    record.from.mode = mode();
    record.wasMasked = (state_.daif & pstate::kI) != 0;
    const u64 origin = state_.el == 0 ? kFromEl0 : (state_.usesSpEl1 ? kFromSpEl1 : kFromSpEl0);
    state_.spsr = state_.pstate();
    state_.elr = pc();
    state_.el = 1;
    state_.selectStackPointer(true);
    state_.daif = pstate::kDaif;
    state_.illegalState = state_.softwareStep = false;
    state_.steppedSyndrome = 0;
    setPc(jumpDestination(state_.vbar + origin + vectorOffset));
    record.handler = pc();
    exceptions().note(record, steps());
}

}  // namespace glassbox::arm
