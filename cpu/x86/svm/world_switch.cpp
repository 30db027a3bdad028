#include "cpu/x86/svm/world_switch.h"

#include "cpu/x86/system/control.h"
#include "cpu/x86/system/msr.h"
#include "cpu/x86/system/physical.h"
#include "cpu/x86/walk.h"
#include "ir/page.h"

namespace glassbox::x86::svm {
namespace {

using Registers = x86::State;

constexpr u64 kPortMapBytes = (8 << 10) + 1, kMsrMapBytes = 8 << 10;
constexpr std::array kSwitchedSegments{Es, Cs, Ss, Ds};

// The VMCB leaves out the four bits of the limit that lie among a descriptor's attributes.
SavedSegment packed(const Segment& segment) {
    return {segment.selector, static_cast<u16>((segment.attributes & 0xff) | segment.attributes >> 12 << 8),
            segment.limit, segment.base};
}

u64 canonical(const Model& model, u64 address) { return signExtend(address, model.linearAddressBits()); }

Segment unpacked(const Model& model, const SavedSegment& saved) {
    return Segment::make(saved.selector, canonical(model, saved.base), saved.limit,
                         (saved.attributes & 0xff) | bitField(saved.attributes, 8, 4) << 12);
}

template <typename Area>
Area readArea(const X86Cpu& cpu, u64 address) {
    Area area{};
    readPhysical(cpu, address, bytesOf(area));
    return area;
}

// These two are for what both the host and the guest have.
void saveCommon(const Registers& state, SaveArea& area, u64 ip, u32 flags) {
    for (const SegmentId id : kSwitchedSegments) {
        area.segments[id] = packed(state.segments[id]);
    }
    area.gdt = {0, 0, static_cast<u32>(state.gdt.limit), state.gdt.base};
    area.idt = {0, 0, static_cast<u32>(state.idt.limit), state.idt.base};
    area.cpl = state.cpl;
    area.efer = state.efer;
    area.cr0 = state.cr0;
    area.cr3 = state.cr3;
    area.cr4 = state.cr4;
    area.rflags = flags;
    area.rip = ip;
    area.rsp = state.gpr[Rsp];
    area.rax = state.gpr[Rax];
    if (state.svm.hasNestedPaging) {
        area.pat = state.msrs.pat;
    }
}

// Returns the linear address to go on at.
u64 loadCommon(X86Cpu& cpu, const SaveArea& area) {
    Registers& state = cpu.state();
    const Model& model = cpu.model();
    for (const SegmentId id : kSwitchedSegments) {
        state.segments[id] = unpacked(model, area.segments[id]);
    }
    state.gdt = {canonical(model, area.gdt.base), area.gdt.limit & UINT16_MAX};
    state.idt = {canonical(model, area.idt.base), area.idt.limit & UINT16_MAX};
    state.cr3 = area.cr3;
    state.gpr[Rsp] = area.rsp;
    state.gpr[Rax] = area.rax;
    if (state.svm.hasNestedPaging) {
        state.msrs.pat = area.pat;
    }
    cpu.setFlags(area.rflags);
    loadOperatingMode(cpu, {area.cr0, area.cr4, area.efer, area.cpl});
    return cpu.linearCodeAddress(area.rip);
}

bool canInject(EventInfo event) {
    constexpr u32 kExceptions = 0x700f'7dfb;  // A bit for each vector that is one.
    switch (event.type()) {
        case EventType::Exception: return event.vector() < 32 && bitSet(kExceptions, event.vector());
        case EventType::Interrupt:
        case EventType::Nmi:
        case EventType::Software: return true;
        default: return false;
    }
}

// 15.5.1. Null if there is none.
const char* findInconsistency(const X86Cpu& cpu, const ControlArea& control, const SaveArea& guest) {
    struct Check {
        bool fails;
        const char* cause;
    };
    const Model& model = cpu.model();
    const u64 beyondMemory = ~lowMask(model.physicalAddressBits());
    const auto isOutside = [&](u64 address, u64 bytes) {
        return ((address | ((address & -ir::kPageSize) + bytes)) & beyondMemory) != 0;
    };
    const bool isLong = (guest.efer & efer::kLme) != 0 && (guest.cr0 & cr0::kPg) != 0;
    const bool isNested = bitSet(control.nestedControl, 0) && model.has(Feature::NestedPaging);
    const auto vmrun = static_cast<unsigned>(ExitCode::Vmrun);
    const bool loadsPdptes =
        !isLong && !isNested && (guest.cr0 & cr0::kPg) != 0 && (guest.cr4 & cr4::kPae) != 0;
    const auto isMalformed = [&](u64 pointer) { return reservedBitsOfPdpte(model, pointer) != 0; };
    const std::array checks{
        Check{(guest.efer & efer::kSvme) == 0, "EFER.SVME is clear"},
        Check{(guest.efer & ~supportedEfer(model)) != 0, "EFER has a reserved bit set"},
        Check{(guest.cr0 & (cr0::kCd | cr0::kNw)) == cr0::kNw, "CR0.NW is set while CR0.CD is clear"},
        Check{guest.cr0 > UINT32_MAX, "CR0 has a bit of its upper half set"},
        Check{(guest.cr3 & beyondMemory) != 0, "CR3 has a reserved bit set"},
        Check{(guest.cr4 & ~supportedCr4(model)) != 0, "CR4 has a reserved bit set"},
        Check{(guest.dr6 | guest.dr7) > UINT32_MAX, "DR6 or DR7 has a bit of its upper half set"},
        Check{isLong && (guest.cr4 & cr4::kPae) == 0, "long mode needs CR4.PAE, which is clear"},
        Check{isLong && (guest.cr0 & cr0::kPe) == 0, "long mode needs CR0.PE, which is clear"},
        Check{isLong && unpacked(model, guest.segments[Cs]).has(attribute::kLong | attribute::kBig),
              "CS has both L and D set"},
        Check{!bitSet(control.intercepts[vmrun / 64], vmrun % 64), "VMRUN is not intercepted"},
        Check{isOutside(control.portMap, kPortMapBytes),
              "the I/O permission map reaches the last physical address"},
        Check{isOutside(control.msrMap, kMsrMapBytes),
              "the MSR permission map reaches the last physical address"},
        Check{control.injection.isValid() && !canInject(control.injection),
              "EVENTINJ has a type or a vector that is reserved"},
        Check{loadsPdptes && std::ranges::any_of(readPdptes(cpu, guest.cr3), isMalformed),
              "a PDPTE has a reserved bit set"},
        Check{control.asid == 0, "the ASID is 0"},
        Check{isNested && (control.nestedRoot & beyondMemory) != 0, "nCR3 has a reserved bit set"},
        Check{isNested && (cpu.state().cr0 & cr0::kPg) == 0,
              "nested paging needs the host's paging, which is off"},
        Check{isNested && !isValidPat(guest.pat), "G_PAT has a memory type that is reserved"},
    };
    const auto* found = std::ranges::find(checks, true, &Check::fails);
    return found == checks.end() ? nullptr : found->cause;
}

void loadControls(X86Cpu& cpu, const ControlArea& control, u64 guestIp) {
    const Model& model = cpu.model();
    State& svm = cpu.state().svm;
    svm.intercepts = control.intercepts;
    svm.portMap = control.portMap & -ir::kPageSize;
    svm.msrMap = control.msrMap & -ir::kPageSize;
    svm.tscOffset = control.tscOffset;
    svm.nestedRoot = control.nestedRoot;
    svm.virtualVector = control.interruptVector;
    svm.setInterruptControl(control.interruptControl &
                            ~(model.has(Feature::VirtualGif) ? 0 : virtual_interrupt::kHasGif));
    svm.injection = control.injection;
    svm.injectionReturnIp = model.has(Feature::NextRip) ? control.nextRip : guestIp;
}

void report(X86Cpu& cpu, const Exit& exit, u64 ip) {
    constexpr u32 kChanging =
        virtual_interrupt::kTaskPriority | virtual_interrupt::kRequest | virtual_interrupt::kGif;
    const State& svm = cpu.state().svm;
    auto control = readArea<ControlArea>(cpu, svm.vmcb);
    control.exitCode = signExtend(static_cast<u64>(exit.code), 16);
    control.exitInfo1 = exit.info1;
    control.exitInfo2 = exit.info2;
    control.interruptedEvent = exit.interrupted;
    control.injection = {};
    control.interruptControl = (control.interruptControl & ~kChanging) | (svm.interruptControl & kChanging);
    if (cpu.model().has(Feature::NextRip)) {
        control.nextRip = exit.length != 0 ? ip + exit.length : 0;
    }
    writePhysical(cpu, svm.vmcb, bytesOf(control));
}

emu::ExceptionRecord recordOf(X86Cpu& cpu, const Exit& exit, const emu::Reason& reason) {
    using Kind = emu::ExceptionRecord::Kind;
    const bool isInterrupt = exit.code >= ExitCode::Intr && exit.code <= ExitCode::VirtualInterrupt;
    emu::ExceptionRecord record =
        cpu.recordOf(isInterrupt ? Kind::Interrupt : Kind::Fault, X86Cpu::kVmExitCode);
    record.detail = static_cast<u32>(exit.code);
    record.address = exit.info2;
    record.reason = *reason.format != '\0' ? reason : reasonOf(exit);
    record.wasMasked = false;
    return record;
}

// Returns the linear address after the VMRUN.
u64 resumeHost(X86Cpu& cpu) {
    Registers& state = cpu.state();
    EventState& events = cpu.events();
    state.svm.isGuest = state.svm.gif = false;
    state.svm.injection = {};
    state.dr7 = dr7::kAlwaysSet;
    state.stiShadow = ~u64{0};
    events.activity = EventState::Activity::Running;
    events.singleStepAt = EventState::kNever;
    events.isMonitoring = false;
    events.debugTraps = (state.svm.host.rflags & rflags::kTf) != 0 ? dr6::kBs : 0;
    return loadCommon(cpu, state.svm.host);
}

// Calls visit(in the CPU, in the VMCB) for each MSR that VMLOAD and VMSAVE move.
void forEachFurtherMsr(Registers& state, SaveArea& area, auto visit) {
    visit(state.kernelGsBase, area.kernelGsBase);
    visit(state.msrs.star, area.star);
    visit(state.msrs.lstar, area.lstar);
    visit(state.msrs.cstar, area.cstar);
    visit(state.msrs.fmask, area.fmask);
    visit(state.msrs.sysenterCs, area.sysenterCs);
    visit(state.msrs.sysenterEsp, area.sysenterEsp);
    visit(state.msrs.sysenterEip, area.sysenterEip);
}

}  // namespace

u64 enterGuest(X86Cpu& cpu, u64 address, unsigned length) {
    Registers& state = cpu.state();
    State& svm = state.svm;
    const auto control = readArea<ControlArea>(cpu, address);
    const auto guest = readArea<SaveArea>(cpu, address + SaveArea::kOffset);
    svm.vmcb = address;
    svm.hasNestedPaging = bitSet(control.nestedControl, 0) && cpu.model().has(Feature::NestedPaging);
    saveCommon(state, svm.host, cpu.ip() + length, state.flags());
    loadControls(cpu, control, guest.rip);
    if (const char* cause = findInconsistency(cpu, control, guest)) {
        const Exit exit{ExitCode::Invalid};
        emu::ExceptionRecord record = recordOf(cpu, exit, {"in the VMCB at {0:#x}, {3}", {address}, cause});
        cpu.saveInstructionIn(record);
        report(cpu, exit, 0);
        cpu.noteDelivery(record, resumeHost(cpu));
        return record.handler;
    }
    cpu.exceptions().noteReturn();
    svm.isGuest = svm.gif = true;
    state.tscOffset += svm.tscOffset;
    state.cr2 = guest.cr2;
    state.dr6 = (guest.dr6 & dr6::kStored) | dr6::kAlwaysSet;
    state.dr7 = (guest.dr7 & dr7::kStored) | dr7::kAlwaysSet;
    state.stiShadow = ~u64{0};
    cpu.events().stiShadowAt = bitSet(control.interruptShadow, 0) ? cpu.steps() : EventState::kNever;
    cpu.events().singleStepAt = EventState::kNever;
    return loadCommon(cpu, guest);
}

void leaveGuest(X86Cpu& cpu, const Exit& exit, const emu::Reason& reason, Boundary boundary) {
    Registers& state = cpu.state();
    const u64 address = state.svm.vmcb;
    emu::ExceptionRecord record = recordOf(cpu, exit, reason);
    if (record.kind == emu::ExceptionRecord::Kind::Fault) {
        cpu.saveInstructionIn(record);
    }
    auto guest = readArea<SaveArea>(cpu, address + SaveArea::kOffset);
    saveCommon(state, guest, cpu.ip(), state.flags() | (boundary.hasResumeFlag ? rflags::kRf : 0));
    guest.cr2 = state.cr2;
    guest.dr6 = state.dr6;
    guest.dr7 = state.dr7;
    writePhysical(cpu, address + SaveArea::kOffset, bytesOf(guest));
    report(cpu, exit, cpu.ip());
    u64 shadow = boundary.isShadowed ? 1 : 0;
    writePhysical(cpu, address + offsetof(ControlArea, interruptShadow), bytesOf(shadow));
    state.tscOffset -= state.svm.tscOffset;
    cpu.setPc(resumeHost(cpu));
    cpu.noteDelivery(record, cpu.pc());
}

void loadFurtherState(X86Cpu& cpu, u64 address) {
    Registers& state = cpu.state();
    const Model& model = cpu.model();
    auto area = readArea<SaveArea>(cpu, address + SaveArea::kOffset);
    state.segments[Fs] = unpacked(model, area.segments[Fs]);
    state.segments[Gs] = unpacked(model, area.segments[Gs]);
    state.ldt = unpacked(model, area.ldt);
    state.task = unpacked(model, area.task);
    forEachFurtherMsr(state, area, [](u64& own, u64 saved) { own = saved; });
    state.kernelGsBase = canonical(model, state.kernelGsBase);
}

void saveFurtherState(X86Cpu& cpu, u64 address) {
    Registers& state = cpu.state();
    auto area = readArea<SaveArea>(cpu, address + SaveArea::kOffset);
    area.segments[Fs] = packed(state.segments[Fs]);
    area.segments[Gs] = packed(state.segments[Gs]);
    area.ldt = packed(state.ldt);
    area.task = packed(state.task);
    forEachFurtherMsr(state, area, [](u64 own, u64& saved) { saved = own; });
    writePhysical(cpu, address + SaveArea::kOffset, bytesOf(area));
}

}  // namespace glassbox::x86::svm
