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
    constexpr u64 kStatusBits = dr6::kHits | dr6::kBd | dr6::kBs | dr6::kBt;
    constexpr u64 kControlBits = 0xffff'23ff;
    u64& target = debugRegister(cpu, number);
    if (number >= kBreakpointCount) {
        requireReservedClear(number % 2 == 0 ? "DR6" : "DR7", value, ~u64{UINT32_MAX});
        value = number % 2 == 0 ? (value & kStatusBits) | dr6::kAlwaysSet
                                : (value & kControlBits) | dr7::kAlwaysSet;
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

constexpr ir::Helper kStepOnlyIf{"step_only_if", asHelper<stepOnlyIf>, {}, {}, false};
constexpr ir::Helper kRead{"read_debug_register", asHelper<readRegister>, {}, {}};
constexpr ir::Helper kWrite{"write_debug_register", asHelper<writeRegister>, {}, {}};

}  // namespace

const ir::Helper helper::kWatchData{"watch_data", asHelper<watchData>, ir::SlotSet::all(), {}, false};
const ir::Helper helper::kSetResumeFlagIf{"set_resume_flag_if", asHelper<setResumeFlagIf>, {}, {}, false};

u64 breakpointsHit(const State& state, Watch kind, u64 address, u64 bytes) {
    constexpr std::array<u64, 4> kLengths{1, 2, 8, 4};
    u64 hits = 0;
    for (unsigned number = 0; number < kBreakpointCount && bytes != 0; ++number) {
        const bool isEnabled = bitField(state.dr7, 2 * number, 2) != 0;
        const auto watched = static_cast<Watch>(bitField(state.dr7, 16 + 4 * number, 2));
        const u64 length = kLengths[bitField(state.dr7, 18 + 4 * number, 2)];
        const u64 start = state.breakpoints[number] & ~(length - 1);
        if (isEnabled && watched == kind && (address - start < length || start - address < bytes)) {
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
