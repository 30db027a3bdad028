// How ArmCpu shows its MMU to the TLB, and how faults come back.

#include "cpu/arm/access_tag.h"
#include "cpu/arm/arm_cpu.h"
#include "cpu/arm/debug.h"
#include "cpu/arm/syndrome.h"

namespace glassbox::arm {
namespace {

// Mapping::faultCode is a fault status code with these above it.
constexpr u32 kStatusBits = 0x3f;
constexpr u32 kRefused = 1 << 8;
constexpr u32 kReadWouldPass = 1 << 9;

u32 statusOf(const emu::MemoryFault& failure) {
    switch (failure.cause) {
        case emu::MemoryFault::Cause::Walk: return failure.faultCode & kStatusBits;
        case emu::MemoryFault::Cause::Alignment: return fault::kAlignment;
        default: return fault::kExternal;
    }
}

}  // namespace

// Each level is keyed by the half that it lives in, because an operating system may switch the other
// half's table at every system call or context switch.
emu::AddressSpaces ArmCpu::addressSpaces() const {
    const emu::AddressSpaceKey user{tableBase(state_.ttbr0), 0};
    const emu::AddressSpaceKey kernel{tableBase(state_.ttbr1), 1};
    return {state_.el == 0 ? user : kernel, user, transientEpoch_, epoch_};
}

emu::Mapping ArmCpu::walk(u64 address, emu::Intent intent, bool unprivileged, emu::PageWalk& tables) const {
    const bool asEl0 = unprivileged || state_.el == 0;
    const Translation result =
        translateAddress(state_, model_.physicalAddressBits, {address, intent, asEl0}, tables);
    return {
        .physical = result.physical,
        .faultCode = result.fault ? *result.fault | kRefused | (result.readable ? kReadWouldPass : 0) : 0,
        .readable = result.readable,
        .writable = result.writable,
        .strictlyAligned = result.isDevice() && intent != emu::Intent::Execute,
        .transient = (state_.sctlr & sctlr::kM) != 0 && isUpperHalf(address) == asEl0,
    };
}

Translation ArmCpu::translate(u64 address, emu::Intent intent, bool asEl0) const {
    emu::PageWalk tables{bus_};
    return translateAddress(state_, model_.physicalAddressBits, {address, intent, asEl0}, tables);
}

bool ArmCpu::suitsStrictMemory(const ir::Access& access) const {
    const AccessTag tag = AccessTag::of(access.mode);
    return !tag.zeroesBlock && (access.address & lowMask(tag.elementLog2)) == 0;
}

u64 ArmCpu::jumpDestination(u64 target) const { return withoutTag(state_.tcr, target); }

void ArmCpu::memoryFault(const emu::MemoryFault& failure) {
    if (debugMode(state_).stepIsPending) {  // It outranks a fault in fetching the next instruction.
        return trap(syndromeFrom(state_.el, ExceptionClass::SoftwareStep, fault::kDebug), 0);
    }
    if (failure.intent == emu::Intent::Execute) {
        const bool misaligned = failure.cause == emu::MemoryFault::Cause::Alignment;
        return trap(misaligned ? syndrome(ExceptionClass::PcAlignment)
                               : syndromeFrom(state_.el, ExceptionClass::InstructionAbort, statusOf(failure)),
                    failure.address);
    }
    // An atomic counts as a read if a read would have met the same fault.
    const bool isWrite = failure.mode.forWrite ? (failure.faultCode & kReadWouldPass) != 0
                                               : failure.intent == emu::Intent::Write;
    trap(syndromeFrom(state_.el, ExceptionClass::DataAbort, statusOf(failure) | (isWrite ? iss::kWrite : 0)),
         failure.address);
    if (const AccessTag tag = AccessTag::of(failure.mode);
        tag.zeroesBlock && tag.addressRegister < state_.x.size()) {
        pendingAddressRegister_ = static_cast<unsigned>(tag.addressRegister);
    }
}

}  // namespace glassbox::arm
