// X86Cpu's registers by name, and its saved state.

#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {
namespace {

using ir::Bits;
using Registers = std::vector<NamedRegister>;

// `field` picks a member of a State, const or not.
template <typename Field>
void addPlain(Registers& registers, std::string name, Field field, unsigned bits = 64) {
    registers.push_back(
        {std::move(name), bits, [=](const X86Cpu& cpu) { return Bits{field(cpu.state())}; },
         [=](X86Cpu& cpu, const Bits& value) { field(cpu.state()) = value.truncated(bits).low(); }});
}

void derive(Segment& segment) {
    segment = Segment::make(segment.selector, segment.base, segment.limit, segment.attributes);
}

template <typename Pick>
void addSegment(Registers& registers, const std::string& name, Pick pick) {
    const auto addPart = [&]<typename Part>(const char* suffix, Part Segment::*part) {
        const auto write = [=](X86Cpu& cpu, const Bits& value) {
            pick(cpu.state()).*part = value.low();
            derive(pick(cpu.state()));
        };
        const auto read = [=](const X86Cpu& cpu) { return Bits{pick(cpu.state()).*part}; };
        registers.push_back({name + suffix, 8 * sizeof(Part), read, write});
    };
    addPart("", &Segment::selector);
    addPart("_base", &Segment::base);
    addPart("_limit", &Segment::limit);
    addPart("_attributes", &Segment::attributes);
}

struct SystemRegister {
    const char* name;
    u64 State::*field;
};

constexpr std::array kSystemRegisters{
    SystemRegister{"cr0", &State::cr0},
    SystemRegister{"cr2", &State::cr2},
    SystemRegister{"cr3", &State::cr3},
    SystemRegister{"cr4", &State::cr4},
    SystemRegister{"efer", &State::efer},
    SystemRegister{"xcr0", &State::xcr0},
    SystemRegister{"dr6", &State::dr6},
    SystemRegister{"dr7", &State::dr7},
    SystemRegister{"kernel_gs_base", &State::kernelGsBase},
};

struct NamedMsr {
    const char* name;
    u64 Msrs::*field;
};

constexpr std::array kNamedMsrs{
    NamedMsr{"msr_star", &Msrs::star},
    NamedMsr{"msr_lstar", &Msrs::lstar},
    NamedMsr{"msr_cstar", &Msrs::cstar},
    NamedMsr{"msr_fmask", &Msrs::fmask},
    NamedMsr{"msr_sysenter_cs", &Msrs::sysenterCs},
    NamedMsr{"msr_sysenter_esp", &Msrs::sysenterEsp},
    NamedMsr{"msr_sysenter_eip", &Msrs::sysenterEip},
    NamedMsr{"msr_tsc_aux", &Msrs::tscAux},
    NamedMsr{"msr_pat", &Msrs::pat},
    NamedMsr{"msr_debugctl", &Msrs::debugControl},
};

// State that only an operating system sees, and mostly not as a register.
void addHiddenRegisters(Registers& registers) {
    addPlain(
        registers, "cpl", [](auto& state) -> auto& { return state.cpl; }, 2);
    for (unsigned number = 0; number < State{}.pdptes.size(); ++number) {
        addPlain(
            registers,
            "pdpte" + std::to_string(number), [=](auto& state) -> auto& { return state.pdptes[number]; });
    }
    addPlain(
        registers, "pkru", [](auto& state) -> auto& { return state.pkru; }, 32);
    addPlain(
        registers, "smbase", [](auto& state) -> auto& { return state.smm.base; }, 32);
    addPlain(
        registers, "gif", [](auto& state) -> auto& { return state.svm.gif; }, 1);
    addPlain(
        registers, "vmcb", [](auto& state) -> auto& { return state.svm.vmcb; });
    for (const NamedMsr& each : kNamedMsrs) {
        addPlain(
            registers, each.name, [=](auto& state) -> auto& { return state.msrs.*each.field; });
    }
}

void visitSegment(emu::StateVisitor& v, std::string_view name, Segment& segment) {
    v.enter(name);
    v("selector", segment.selector)("base", segment.base)("limit", segment.limit);
    v("attributes", segment.attributes);
    v.leave();
    derive(segment);
}

}  // namespace

std::vector<NamedRegister> X86Cpu::nameRegisters() {
    Registers registers;
    for (unsigned number = 0; number < kGprCount; ++number) {
        addPlain(
            registers, kGprNames[number], [=](auto& state) -> auto& { return state.gpr[number]; });
    }
    registers.push_back({"rip", 64, [](const X86Cpu& cpu) { return Bits{cpu.ip()}; },
                         [](X86Cpu& cpu, const Bits& value) {
                             cpu.state().isRepeating &= value.low() == cpu.ip();
                             cpu.setPc(cpu.linearCodeAddress(value.low()));
                         }});
    registers.push_back({"rflags", 64, [](const X86Cpu& cpu) { return Bits{cpu.flags()}; },
                         [](X86Cpu& cpu, const Bits& value) { cpu.setFlags(value.low()); }});
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        addSegment(
            registers, kSegmentNames[id], [=](auto& state) -> auto& { return state.segments[id]; });
    }
    addSegment(
        registers, "ldtr", [](auto& state) -> auto& { return state.ldt; });
    addSegment(
        registers, "tr", [](auto& state) -> auto& { return state.task; });
    for (const auto table : {&State::gdt, &State::idt}) {
        const std::string name = table == &State::gdt ? "gdtr" : "idtr";
        addPlain(
            registers, name + "_base", [=](auto& state) -> auto& { return (state.*table).base; });
        addPlain(
            registers, name + "_limit", [=](auto& state) -> auto& { return (state.*table).limit; }, 16);
    }
    for (const SystemRegister& each : kSystemRegisters) {
        addPlain(
            registers, each.name, [=](auto& state) -> auto& { return state.*each.field; });
    }
    for (unsigned number = 0; number < kBreakpointCount; ++number) {
        addPlain(
            registers,
            "dr" + std::to_string(number), [=](auto& state) -> auto& { return state.breakpoints[number]; });
    }
    addSimdRegisters(registers);
    addHiddenRegisters(registers);
    registers.push_back({"activity", 8,
                         [](const X86Cpu& cpu) { return Bits{static_cast<u64>(cpu.events_.activity)}; },
                         [](X86Cpu& cpu, const Bits& value) {
                             cpu.events_.activity = static_cast<EventState::Activity>(value.low());
                         }});
    return registers;
}

void X86Cpu::visitState(emu::StateVisitor& v) {
    Cpu::visitState(v);
    u32 flags = state_.flags();
    v("gpr", state_.gpr)("rflags", flags)("cpl", state_.cpl);
    v.require(state_.cpl <= 3);
    state_.setFlags(flags);
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        visitSegment(v, kSegmentNames[id], state_.segments[id]);
    }
    visitSegment(v, "ldtr", state_.ldt);
    visitSegment(v, "tr", state_.task);
    v("gdtr", state_.gdt)("idtr", state_.idt);
    for (const SystemRegister& each : kSystemRegisters) {
        v(each.name, state_.*each.field);
    }
    v("pdptes", state_.pdptes)("breakpoints", state_.breakpoints)("tsc_offset", state_.tscOffset);
    v("msrs", state_.msrs)("simd", state_.simd)("random", randomState_);
    v("intr", state_.raisedLines)("a20", a20_)("activity", events_.activity);
    v("nmi_level", events_.nmiLevel)("nmi_pending", events_.nmiPending)("nmi_blocked", events_.nmiBlocked);
    v("sti_shadow", state_.stiShadow)("sti_shadow_at", events_.stiShadowAt);
    v("stack_shadow_at", events_.stackShadowAt)("resume_flag_at", events_.resumeFlagAt);
    v("single_step_at", events_.singleStepAt)("debug_traps", events_.debugTraps);
    v("init_pending", events_.initPending)("start_up_pending", events_.startUpPending);
    v("start_up_page", events_.startUpPage);
    if (!model_.hasErrata) {
        v("is_repeating", state_.isRepeating)("ferr", signalsX87Error_)("ignne", state_.ignoresX87Errors);
        v("pkru", state_.pkru)("pkrs", state_.pkrs)("de_cfg", state_.amdDecoderConfig)("svm", state_.svm);
        v("smm", state_.smm)("smi_pending", events_.smiPending);
        v("is_monitoring", events_.isMonitoring)("nap_end", napEnd_);
    }
}

}  // namespace glassbox::x86
