// Arm ARM G1, "Exception entry", and G5, "Exception reporting in a VMSAv8-32 implementation".

#include <algorithm>

#include "cpu/arm/arm_cpu.h"

namespace glassbox::arm {
namespace {

struct Entry {
    Vector vector;
    ProcessorMode mode;
    u8 armOffset, thumbOffset;  // Of the link value from the preferred return address.
    u64 masks;
};

// clang-format off
constexpr std::array kEntries{
    Entry{Vector::Call,          ProcessorMode::Supervisor, 0, 0, pstate::kI},
    Entry{Vector::DataAbort,     ProcessorMode::Abort,      8, 8, pstate::kI | pstate::kA},
    Entry{Vector::PrefetchAbort, ProcessorMode::Abort,      4, 4, pstate::kI | pstate::kA},
    Entry{Vector::Irq,           ProcessorMode::Irq,        4, 4, pstate::kI | pstate::kA},
    Entry{Vector::Fiq,           ProcessorMode::Fiq,        4, 4, pstate::kAif},
    Entry{Vector::Undefined,     ProcessorMode::Undefined,  4, 2, pstate::kI},
};
// clang-format on

// DFSR or IFSR.
u32 faultStatusRegister(const State& state, u32 abortIss) {
    constexpr u32 kLong = 1 << 9, kWrite = 1 << 11, kMaintenance = 1 << 13;
    const u32 status = bitField(abortIss, 0, 6);
    const u32 traits = ((abortIss & iss::kWrite) != 0 ? kWrite : 0) |
                       ((abortIss & iss::kCacheMaintenance) != 0 ? kMaintenance : 0);
    const u32 domain = bitField(abortIss, iss::kDomainShift, 4);
    return traits | (usesShortDescriptors(state) ? fault::inShortForm(status) | domain << 4 : status | kLong);
}

void noteDebugEvent(State& state, u64 methodOfEntry) {
    state.mdscr = (state.mdscr & ~mdscr::kMethodOfEntry) | methodOfEntry << 2;
}

// DFSR is ESR_EL1, and DFAR and IFAR are the halves of FAR_EL1. Returns the status register's value.
u32 reportDataAbort(State& state, u32 abortIss, u32 address) {
    state.far = (state.far & ~lowMask(32)) | address;
    return state.esr = faultStatusRegister(state, abortIss);
}

u32 reportPrefetchAbort(State& state, u32 status, u32 address) {
    state.far = u64{address} << 32 | static_cast<u32>(state.far);
    return state.ifsr = faultStatusRegister(state, status);
}

}  // namespace

void ArmCpu::deliverToAarch32(emu::ExceptionRecord& record) {
    using enum ExceptionClass;
    const u32 status = bitField(pendingSyndrome_, 0, 6);
    const ExceptionClass kind = classAtEl0(pendingSyndrome_);
    const Vector vector = vectorFor(kind);
    const bool isDebug = kind == Watchpoint || kind == Breakpoint || kind == Bkpt;
    if (isDebug) {
        noteDebugEvent(state_, kind == Watchpoint ? 0b1010 : (kind == Bkpt ? 0b0011 : 0b0001));
    }
    record.address = pendingAddress_;
    if (vector == Vector::DataAbort) {
        record.detail = reportDataAbort(state_, pendingSyndrome_, pendingAddress_);
    } else if (vector == Vector::PrefetchAbort) {
        record.detail = isDebug
                            ? reportPrefetchAbort(state_, fault::kDebug, pc())
                            : reportPrefetchAbort(state_, kind == PcAlignment ? fault::kAlignment : status,
                                                  pendingAddress_);
    }
    enterAarch32Handler(vector);
}

void ArmCpu::enterAarch32Handler(Vector vector) {
    const Entry& entry = *std::ranges::find(kEntries, vector, &Entry::vector);
    const u64 cpsr = state_.pstate();
    const u32 link = pc() + (state_.thumb ? entry.thumbOffset : entry.armOffset);
    state_.enterMode(entry.mode);
    state_.spsr = cpsr;
    state_.x[14] = link;
    state_.daif |= entry.masks;
    state_.itState = 0;
    state_.illegalState = false;
    state_.usesPrefetch = false;
    state_.thumb = (state_.sctlr & sctlr::kTe) != 0;
    state_.bigEndian = (state_.sctlr & sctlr::kEe) != 0;
    setPc(state_.vectorBase() + static_cast<u64>(vector));
}

// Arm ARM J1: CPSRWriteByInstr(), at PL1.
void ArmCpu::finishModeChange() {
    constexpr std::array<u32, 4> kFields{0xdf, 0x300, 0xf'0000, 0xf800'0000};
    u64 mask = 0;
    for (unsigned index = 0; index < kFields.size(); ++index) {
        mask |= bitSet(pendingSyndrome_, index) ? kFields[index] : 0;
    }
    state_.setPstate((state_.pstate() & ~mask) | (pendingAddress_ & mask));
    state_.illegalState = model_.isArmv8 && !state_.hasMode(pendingAddress_ & pstate::kModeBits);
    skipInstruction();
}

}  // namespace glassbox::arm
