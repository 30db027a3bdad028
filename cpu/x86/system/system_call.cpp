// SYSCALL and SYSENTER, and their returns. They load flat segments without reading any descriptor.

#include "cpu/x86/system/descriptor.h"
#include "cpu/x86/tables.h"
#include "cpu/x86/translator.h"

namespace glassbox::x86 {
namespace {

using namespace rflags;

constexpr emu::Reason kNotInThisMode{"this CPU does not have it in this mode"};

void loadFlatSegments(State& state, u16 code, u16 stack, unsigned cpl, bool is64Bit) {
    using namespace attribute;
    state.segments[Cs] = Segment::flat(errorCodeOf(code) | cpl, kPlainCode | (is64Bit ? kLong : kBig), cpl);
    state.segments[Ss] = Segment::flat(stack | cpl, kPlainData | kBig, cpl);
    state.cpl = cpl;
}

// Intel has SYSCALL only in 64-bit mode, and AMD has SYSENTER only outside long mode.
void checkSyscall(const X86Cpu& cpu) {
    const bool hasIt = cpu.state().is64Bit() || cpu.model().vendor == Vendor::Amd;
    require(hasIt, kNotInThisMode, Exception::InvalidOpcode);
    require((cpu.state().efer & efer::kSce) != 0, {"EFER.SCE is clear"}, Exception::InvalidOpcode);
}

// Returns the selector of the kernel's code.
u16 checkSysenter(const X86Cpu& cpu) {
    const State& state = cpu.state();
    const bool hasIt = !state.isLongMode() || cpu.model().vendor == Vendor::Intel;
    require(hasIt && cpu.model().has(Feature::Sysenter), kNotInThisMode, Exception::InvalidOpcode);
    require(state.operation() != Operation::Real, kNotInThisMode);
    require(!isNull(state.msrs.sysenterCs), {"IA32_SYSENTER_CS is null"});
    return errorCodeOf(state.msrs.sysenterCs);
}

// For these two instructions it is the new TF that decides on a single-step trap.
void setFlagsAndStep(X86Cpu& cpu, u32 flags) {
    cpu.setFlags(flags);
    cpu.events().singleStepAt = (flags & kTf) != 0 ? cpu.steps() : EventState::kNever;
}

u64 syscall(X86Cpu& cpu, unsigned length, bool) {
    State& state = cpu.state();
    checkSyscall(cpu);
    emu::ExceptionRecord record = cpu.recordOf(emu::ExceptionRecord::Kind::SystemCall, X86Cpu::kSyscallCode);
    const Msrs& msrs = state.msrs;
    u64 target = msrs.star & UINT32_MAX;
    u32 cleared = kVm | kIf;
    state.gpr[Rcx] = cpu.ip() + length;
    if (state.isLongMode()) {
        target = state.is64Bit() ? msrs.lstar : msrs.cstar;
        cleared = msrs.fmask;
        state.gpr[R11] = state.flags();
    }
    const u16 code = bitField(msrs.star, 32, 16);
    loadFlatSegments(state, code, code + 8, 0, state.isLongMode());
    setFlagsAndStep(cpu, state.flags() & ~cleared);
    cpu.noteDelivery(record, target);
    return target;
}

u64 sysret(X86Cpu& cpu, unsigned, bool to64Bit) {
    State& state = cpu.state();
    checkSyscall(cpu);
    require(state.usesDescriptors(), kNotInThisMode);
    requireKernel(state);
    const u64 target = state.gpr[Rcx] & lowMask(to64Bit ? 64 : 32);
    const Model& model = cpu.model();
    if (!model.followsAmd()) {
        requireCanonical(state, target);  // AMD leaves it to the fetch, at CPL 3.
    }
    setFlagsAndStep(cpu, state.is64Bit() ? state.gpr[R11] & ~(kRf | kVm) : state.flags() | kIf);
    const u16 base = bitField(state.msrs.star, 48, 16);
    Segment stack = state.segments[Ss];
    loadFlatSegments(state, base + (to64Bit ? 16 : 0), base + 8, 3, to64Bit);
    if (model.followsAmdStrictly()) {  // AMD APM vol. 3, SYSRET: only the selector changes, with STAR's RPL.
        stack.selector = base + 8;
        state.segments[Ss] = stack;
    }
    cpu.exceptions().noteReturn();
    return target;
}

u64 sysenter(X86Cpu& cpu, unsigned, bool) {
    State& state = cpu.state();
    const u16 code = checkSysenter(cpu);
    const u64 mask = lowMask(state.isLongMode() ? 64 : 32);
    emu::ExceptionRecord record = cpu.recordOf(emu::ExceptionRecord::Kind::SystemCall, X86Cpu::kSysenterCode);
    state.systemFlags &= ~(kVm | kIf);
    loadFlatSegments(state, code, code + 8, 0, state.isLongMode());
    state.gpr[Rsp] = state.msrs.sysenterEsp & mask;
    cpu.noteDelivery(record, state.msrs.sysenterEip & mask);
    return record.handler;
}

u64 sysexit(X86Cpu& cpu, unsigned, bool to64Bit) {
    State& state = cpu.state();
    const u16 code = checkSysenter(cpu) + (to64Bit ? 32 : 16);
    const u64 mask = lowMask(to64Bit ? 64 : 32);
    requireKernel(state);
    requireCanonical(state, state.gpr[Rcx] & mask);
    requireCanonical(state, state.gpr[Rdx] & mask);
    loadFlatSegments(state, code, code + 8, 3, to64Bit);
    state.gpr[Rsp] = state.gpr[Rcx] & mask;
    cpu.exceptions().noteReturn();
    return state.gpr[Rdx] & mask;
}

// The function gets the instruction's length and whether it has REX.W, and returns the target.
template <u64 (*kFunction)(X86Cpu&, unsigned, bool)>
void transfer(Translator& t) {
    static constexpr ir::Helper kTransfer{"system_call", asHelper<kFunction>};
    const Value length = t.number(t.length());
    t.flow().leave(t.invoke(kTransfer, length, t.number(t.operandSize() == I64 ? 1 : 0)));
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_SYSCALL, transfer<syscall>},
    Row{ZYDIS_MNEMONIC_SYSRET, transfer<sysret>},
    Row{ZYDIS_MNEMONIC_SYSENTER, transfer<sysenter>},
    Row{ZYDIS_MNEMONIC_SYSEXIT, transfer<sysexit>},
};

}  // namespace

Rows systemCallRows() { return kRows; }

}  // namespace glassbox::x86
