// How a failed access becomes an exception.

#include "cpu/x86/access_tag.h"
#include "cpu/x86/inspect/trap_reasons.h"
#include "cpu/x86/walk.h"
#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {
namespace {

using emu::Intent;
namespace error = walk_error;

// Such a byte has no linear address, so its page is of no account.
bool isPastCodeLimit(const State& state, const emu::MemoryFault& fault) {
    const Segment& code = state.segments[Cs];
    return fault.intent == Intent::Execute && !state.is64Bit() &&
           static_cast<u32>(fault.address - code.base) > code.limit;
}

const char* accessName(const emu::MemoryFault& fault) {
    const bool isStack = (fault.mode.tag & access_tag::kStack) != 0;
    switch (fault.intent) {
        case Intent::Execute: return "fetch from";
        case Intent::Write: return isStack ? "stack write to" : "write to";
        default: return isStack ? "stack read of" : "read of";
    }
}

const char* whyRefused(const emu::MemoryFault& fault) {
    if ((fault.faultCode & error::kProtection) == 0) {
        return "a {3} {0:#x}, which is not mapped";
    }
    if ((fault.faultCode & error::kReserved) != 0) {
        return "a {3} {0:#x}, whose page-table entry has a reserved bit set";
    }
    if ((fault.faultCode & error::kKey) != 0) {
        return "a {3} {0:#x}, which its page's protection key does not allow";
    }
    return (fault.faultCode & error::kUser) != 0
               ? "a {3} {0:#x}, which its page does not allow to user code"
               : "a {3} {0:#x}, which its page does not allow to the kernel";
}

// AMD APM vol. 2, 15.25.6.
Fault nestedPageFault(const X86Cpu& cpu, const emu::MemoryFault& fault) {
    emu::PageWalk tables{cpu.bus()};
    const u64 address =
        cpu.walk(fault.address, fault.intent, fault.mode.otherPrivilege != 0, tables).physical;
    const bool isInTable = (fault.faultCode & error::kInTable) != 0;
    const char* format =
        (fault.faultCode & error::kProtection) == 0
            ? "a {3} the guest's physical {0:#x}, for {1:#x}, which the nested tables do not map"
            : "a {3} the guest's physical {0:#x}, for {1:#x}, which the nested tables do not allow";
    return {.exception = Exception::VmExit,
            .reason = {format, {address, fault.address}, isInTable ? "walk through" : accessName(fault)},
            .exit = {svm::ExitCode::NestedPageFault,
                     (fault.faultCode & UINT8_MAX) | u64{1} << (isInTable ? 33 : 32), address}};
}

}  // namespace

// An access whose last byte is not canonical faults for that, and not for its first page. A walk sees only
// one address, so one that refuses calls its page strict, to have the whole access judged here.
bool X86Cpu::suitsStrictMemory(const ir::Access& access) const {
    return state_.isCanonical(access.address + access.bytes - 1) || model_.hasErrata;
}

void X86Cpu::memoryFault(const emu::MemoryFault& fault) {
    using enum Exception;
    const auto unlessTagged = [&](u16 tag, Exception tagged) {
        return (fault.mode.tag & tag) != 0 ? tagged : GeneralProtection;
    };
    if (fault.intent == Intent::Execute && (state_.dr7 & dr7::kEnables) != 0) {
        settleSteps();
        // A fetch of the first byte fails before the instruction has taken its step.
        noteInstructionBreakpoint(steps() - (fault.mode.space == ir::Space::kCode ? 1 : 0));
    }
    const bool isUnsuited = fault.cause == emu::MemoryFault::Cause::Alignment;
    const u64 lastByte = fault.address + lowMask(fault.mode.alignLog2);
    // Alignment is checked first here, but #AC is for an address that is valid otherwise.
    const bool hidesBadAddress = isUnsuited && (fault.mode.tag & access_tag::kChecksUser) != 0 &&
                                 (!state_.isCanonical(fault.address) || !state_.isCanonical(lastByte)) &&
                                 !model_.hasErrata;
    if (isPastCodeLimit(state_, fault) && !model_.hasErrata) {
        pendingFault_ = faultOfTrap(trapCode(GeneralProtection, Cause::PastCodeLimit), state_);
    } else if (isUnsuited && (fault.address & lowMask(fault.mode.alignLog2)) == 0) {
        pendingFault_ = {unlessTagged(access_tag::kStack, StackFault),
                         {"the access at {:#x} runs past the last canonical address", {fault.address}}};
    } else if (isUnsuited && !hidesBadAddress) {
        pendingFault_ = {unlessTagged(access_tag::kChecksUser, AlignmentCheck),
                         {"the address {:#x} is not aligned to {} bytes",
                          {fault.address, u64{1} << fault.mode.alignLog2}}};
    } else if (fault.cause == emu::MemoryFault::Cause::Bus) {
        // Where there is no memory a PC fetches all ones, which are no instruction.
        pendingFault_ = {fault.intent == Intent::Execute ? InvalidOpcode : GeneralProtection,
                         {"there is no RAM or ROM behind {:#x}", {fault.address}}};
    } else if (fault.faultCode == error::kNotCanonical || hidesBadAddress) {
        pendingFault_ = {unlessTagged(access_tag::kStack, StackFault),
                         {"the address {:#x} is not canonical", {fault.address}}};
    } else if ((fault.faultCode & error::kNested) != 0) {
        pendingFault_ = nestedPageFault(*this, fault);
    } else {
        const u64 address =
            fault.address & lowMask(wrapsAddresses(state_, fault.mode.otherPrivilege != 0) ? 32 : 64);
        pendingFault_ = {PageFault,
                         {whyRefused(fault), {address}, accessName(fault)},
                         fault.faultCode & ~error::kRefused,
                         address};
    }
}

}  // namespace glassbox::x86
