#include "cpu/x86/system/debug.h"

#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/special_moves.h"

namespace glassbox::x86 {
namespace {

// DR4 and DR5 are other names for DR6 and DR7, unless CR4.DE is set.
u64& debugRegister(X86Cpu& cpu, unsigned number) {
    State& state = cpu.state();
    require((number != 4 && number != 5) || (state.cr4 & cr4::kDe) == 0,
            {"CR4.DE is set, so there is no DR{}", {number}}, Exception::InvalidOpcode);
    if ((state.dr7 & dr7::kGd) != 0) {
        reportDebugException(cpu, dr6::kBd);
        throw Fault{Exception::Debug, {"DR7.GD guards the debug registers"}};
    }
    requireKernel(state);
    if (number < kBreakpointCount) {
        return state.breakpoints[number];
    }
    return number % 2 == 0 ? state.dr6 : state.dr7;
}

u64 readRegister(X86Cpu& cpu, unsigned number) { return debugRegister(cpu, number); }

void writeRegister(X86Cpu& cpu, unsigned number, u64 value) {
    u64& target = debugRegister(cpu, number);
    if (number >= kBreakpointCount) {
        requireReservedClear(number % 2 == 0 ? "DR6" : "DR7", value, ~u64{UINT32_MAX});
        value = number % 2 == 0 ? (value & dr6::kStored) | dr6::kAlwaysSet
                                : (value & dr7::kStored) | dr7::kAlwaysSet;
    }
    target = value;
}

void setResumeFlagIf(X86Cpu& cpu, bool condition) {
    if (condition) {
        cpu.events().resumeFlagAt = cpu.steps();
    }
}

// 18.4.3.
void stepOnlyIf(X86Cpu& cpu, bool branches) {
    if (!branches && (cpu.state().msrs.debugControl & debugctl::kBtf) != 0) {
        cpu.events().singleStepAt = EventState::kNever;
    }
}

struct Breakpoint {
    Watch kind;
    unsigned bytes;
};

// From its four bits of DR7.
Breakpoint breakpointOf(u64 fields, unsigned number) {
    constexpr std::array<unsigned, 4> kLengths{1, 2, 8, 4};
    return {static_cast<Watch>(bitField(fields, 4 * number, 2)),
            kLengths[bitField(fields, 4 * number + 2, 2)]};
}

bool isEnabled(u64 dr7, unsigned number) { return bitField(dr7, 2 * number, 2) != 0; }

// Calls the helper at least when the bytes touch a breakpoint of either kind. Comparing only the low halves
// serves addresses that wrap, too.
void callIfNear(Translator& t, std::array<Watch, 2> kinds, auto address, unsigned bytes,
                const ir::Helper& helper, std::array<Value, 3> operands = {}) {
    const Mode mode = t.mode();
    const auto matters = [&](unsigned number) {
        return bitSet(mode.breakpoints, number) &&
               std::ranges::count(kinds, breakpointOf(mode.breakpointFields, number).kind) != 0;
    };
    const auto isNear = [&] {
        Value any = t.boolean(false);
        for (unsigned number = 0; number < kBreakpointCount; ++number) {
            if (matters(number)) {
                const unsigned length = breakpointOf(mode.breakpointFields, number).bytes;
                const Value start = t.bitAnd(t.trunc(I32, t.get(slot::Dr0 + number)), ~u64{length - 1});
                const Value distance = t.sub(t.trunc(I32, address()), t.add(start, 1 - i64{bytes}));
                any = t.bitOr(any, t.icmp(Predicate::Ult, distance, length + bytes - 1));
            }
        }
        return any;
    };
    if (std::ranges::any_of(std::array{0U, 1U, 2U, 3U}, matters)) {
        t.flow().callRarely(isNear, helper, operands[0], operands[1], operands[2]);
    }
}

void watchCode(X86Cpu& cpu) { cpu.heedInstructionBreakpoint(); }

constexpr ir::Helper kWatchData{"watch_data", asHelper<watchData>, ir::SlotSet::all(), {}, false};
constexpr ir::Helper kWatchCode{"watch_code", asHelper<watchCode>, ir::SlotSet::all(), {}};
constexpr ir::Helper kStepOnlyIf{"step_only_if", asHelper<stepOnlyIf>, {}, {}, false};
constexpr ir::Helper kRead{"read_debug_register", asHelper<readRegister>, {}, {}};
constexpr ir::Helper kWrite{"write_debug_register", asHelper<writeRegister>, {}, {}};

}  // namespace

const ir::Helper helper::kSetResumeFlagIf{"set_resume_flag_if", asHelper<setResumeFlagIf>, {}, {}, false};

u64 breakpointsHit(const State& state, Watch kind, u64 address, u64 bytes) {
    u64 hits = 0;
    for (unsigned number = 0; number < kBreakpointCount && bytes != 0; ++number) {
        const auto [watched, length] = breakpointOf(state.dr7 >> dr7::kFieldsShift, number);
        const u64 start = state.breakpoints[number] & ~u64{length - 1};
        if (isEnabled(state.dr7, number) && watched == kind &&
            (address - start < length || start - address < bytes)) {
            hits |= 1U << number;
        }
    }
    return hits;
}

void watchLinear(X86Cpu& cpu, u64 address, u64 bytes, bool write) {
    cpu.events().debugTraps |= breakpointsHit(cpu.state(), Watch::ReadOrWrite, address, bytes) |
                               (write ? breakpointsHit(cpu.state(), Watch::Write, address, bytes) : 0);
}

void watchData(X86Cpu& cpu, u64 address, u64 bytes, bool write) {
    watchLinear(cpu, cpu.jumpDestination(address), bytes, write);
    cpu.context().stopRequested |= cpu.events().debugTraps != 0;
}

Mode withBreakpoints(Mode mode, u64 dr7) {
    for (unsigned number = 0; number < kBreakpointCount; ++number) {
        if (isEnabled(dr7, number)) {
            mode.breakpoints |= 1 << number;
            mode.breakpointFields |= (dr7 >> dr7::kFieldsShift) & 0xf << 4 * number;
        }
    }
    return mode;
}

void checkDataBreakpoints(Translator& t, Value address, unsigned bytes, bool write, Value condition) {
    const Value count = t.constant(I64, bytes);
    callIfNear(t, {Watch::ReadOrWrite, write ? Watch::Write : Watch::ReadOrWrite}, [&] { return address; },
               bytes, kWatchData,
               {address, condition ? t.bitAnd(count, t.sext(I64, condition)) : count,
                t.constant(I64, write ? 1 : 0)});
}

void checkCodeBreakpoints(Translator& t) {
    callIfNear(
        t, {Watch::Execute, Watch::Execute}, [&] { return t.flow().address(); }, 1, kWatchCode);
}

void reportDebugException(X86Cpu& cpu, u64 causes) {
    State& state = cpu.state();
    state.dr6 = (state.dr6 & ~dr6::kHits) | causes;
    state.dr7 &= ~dr7::kGd;
    if (!cpu.model().hasErrata) {
        state.msrs.debugControl &= ~(debugctl::kLbr | debugctl::kBtf);
    }
}

void stepOnlyIfTaken(Translator& t, Value isTaken) {
    if (!t.model().hasErrata) {
        t.invoke(kStepOnlyIf, isTaken);
    }
}

void moveFromDebugRegister(Translator& t) {
    t.write(0, t.trunc(t.sizeOf(0), t.invoke(kRead, t.number(t.registerNumber(1)))));
}

void moveToDebugRegister(Translator& t) {
    const Value value = t.read(1);
    t.invoke(kWrite, t.number(t.registerNumber(0)), value);
    t.flow().leave();
}

}  // namespace glassbox::x86
