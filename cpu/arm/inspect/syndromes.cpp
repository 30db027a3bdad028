// ArmInspector: exceptions in words. Arm ARM D13.2, ESR_EL1.

#include <fmt/core.h>

#include <algorithm>

#include "cpu/arm/inspect/arm_inspector.h"
#include "cpu/arm/mode.h"
#include "cpu/arm/syndrome.h"
#include "emu/debug/memory_view.h"

namespace glassbox::arm {
namespace {

using enum ExceptionClass;
using Kind = emu::ExceptionRecord::Kind;

struct ClassText {
    ExceptionClass kind;
    const char* name;
    const char* cause = "";
};

constexpr std::array kClasses{
    ClassText{Unknown, "undefined instruction", "this CPU has no such instruction at this exception level"},
    ClassText{Wait, "wait trap", "SCTLR_EL1 traps it at EL0"},
    ClassText{FpAccess, "FP access trap", "floating point and SIMD are disabled by CPACR_EL1.FPEN"},
    ClassText{IllegalState, "illegal state",
              "the ERET before it had a mode in SPSR_EL1 that cannot be returned to"},
    ClassText{SupervisorCall, "supervisor call"},
    ClassText{ExceptionClass::SystemRegister, "system register trap", "EL1 has not enabled it for EL0"},
    ClassText{InstructionAbort, "instruction abort"},
    ClassText{PcAlignment, "PC alignment fault", "the PC is not a multiple of 4"},
    ClassText{DataAbort, "data abort"},
    ClassText{SpAlignment, "SP alignment fault", "SP is not a multiple of 16"},
    ClassText{Breakpoint, "breakpoint", "a breakpoint register matches"},
    ClassText{SoftwareStep, "software step", "MDSCR_EL1.SS is set"},
    ClassText{Watchpoint, "watchpoint", "a watchpoint register matches"},
    ClassText{Brk, "software breakpoint", "BRK always raises it"},
};

// A class from EL1 goes by the row of the one from EL0, just below it.
const ClassText& textOfClass(u32 syndrome) {
    return *std::prev(std::ranges::upper_bound(kClasses, classOf(syndrome), {}, &ClassText::kind));
}

bool isAbort(const emu::ExceptionRecord& record) {
    const ExceptionClass kind = textOfClass(record.code).kind;
    return record.kind == Kind::Fault && (kind == InstructionAbort || kind == DataAbort);
}

u32 statusOf(const emu::ExceptionRecord& record) { return bitField(record.code, 0, 6); }

std::string abortText(const emu::ExceptionRecord& record) {
    const char* access = (record.code & iss::kWrite) != 0 ? "write to" : "read of";
    return fmt::format("a {} {:#x} gives {}",
                       textOfClass(record.code).kind == InstructionAbort ? "fetch from" : access,
                       record.address, faultStatusText(statusOf(record)));
}

}  // namespace

std::string faultStatusText(u32 status) {
    const auto atLevel = [&](const char* name, const char* meaning) {
        return fmt::format("{} at level {}: {}", name, status & 3, meaning);
    };
    switch (fault::withoutLevel(status)) {
        case fault::kAddressSize: return atLevel("an address size fault", "the physical address is too wide");
        case fault::kTranslation: return atLevel("a translation fault", "it is not mapped");
        case fault::kAccessFlag: return atLevel("an access flag fault", "its descriptor's AF bit is clear");
        case fault::kPermission: return atLevel("a permission fault", "its descriptor does not allow that");
        case fault::kExternalOnWalk: return atLevel("an external abort", "the table is not in RAM");
        case fault::kExternal: return "an external abort: there is no memory there";
        default:
            return "an alignment fault: it is misaligned, which Device memory, exclusives and SCTLR_EL1.A "
                   "forbid";
    }
}

std::string ArmInspector::nameOf(const emu::ExceptionRecord& record) const {
    if (record.kind == Kind::Interrupt) {
        return record.code != 0 ? "FIQ" : "IRQ";
    }
    return fmt::format("{} (ESR {:#x})", textOfClass(record.code).name, record.code);
}

std::string ArmInspector::causeOf(const emu::ExceptionRecord& record) const {
    constexpr u64 kVectorTableBytes = 0x800;
    if (record.kind != Kind::Fault) {
        return "";
    }
    std::string cause = isAbort(record) ? abortText(record) : textOfClass(record.code).cause;
    const u64 vbar = cpu_.state().vbar;
    const u64 offset = record.from.pc - vbar;
    if (offset >= kVectorTableBytes || record.from.pc % 0x80 != 0) {
        return cause;
    }
    const std::optional<u64> word = emu::MemoryView{bus_, *this}.readWord(record.from.pc, 4);
    if (!word) {
        return fmt::format("there is no vector table at VBAR_EL1, {:#x}; {}", vbar, cause);
    }
    return *word == 0 ? fmt::format("the vector table is empty at VBAR_EL1 + {:#x}", offset) : cause;
}

std::optional<emu::Table> ArmInspector::culpritOf(const emu::ExceptionRecord& record) const {
    const bool walked =
        isAbort(record) && statusOf(record) != fault::kAlignment && (cpu_.state().sctlr & sctlr::kM) != 0;
    return walked ? std::optional{pageWalk(record.address)} : std::nullopt;
}

}  // namespace glassbox::arm
