#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "ir/access.h"
#include "ir/state_layout.h"
#include "ir/step_time.h"

namespace glassbox::ir {

struct TlbTable;

// Why an engine gave control back. In each case guest state is exact and Context::pc is set.
enum class Stop : u8 {
    Jumped,   // Reached pc in the ordinary way.
    Left,     // Reached pc, but the mode, the time or the interrupts need another look.
    Replay,   // The JIT cannot finish the instruction at pc; the interpreter must run it.
    Faulted,  // The instruction at pc was abandoned, and the CPU has an exception pending.
    Trapped,  // The instruction at pc was abandoned, with Context::trapCode and trapDetail.
    Watched,  // The interpreter abandoned the instruction at pc for AccessResult::Watched, or a helper.
};

// Which helpers an engine may call. It abandons an instruction that needs another, with Stop::Replay if it is
// the JIT, and else with Stop::Watched.
enum class HelpersAllowed : u8 { All, Local, None };

// One CPU as the engines see it.
struct Context {
    static constexpr unsigned kStateBytes = 4096;
    static constexpr unsigned kScratchBytes = 32768;

    void* owner = nullptr;
    MemoryPort* memory = nullptr;
    TlbTable* tlb = nullptr;
    TlbTable* otherTlb = nullptr;  // For AccessMode::otherPrivilege.
    u64 keyId = 0;                 // The low bits of TlbTable::CodeEntry::tag. Not 0 while code runs.

    u64 pc = 0;      // Exact outside a region, during a helper call, and in MemoryPort::access().
    i64 budget = 0;  // Steps left. Each mark takes one, so an abandoned instruction counts too.
    u64 zero = 0;    // An operand for the interpreter.
    // A delay takes from the budget too, which thus measures the time left, but it is no step.
    u64 spanAtZeroBudget = 0;  // Since timeOrigin. It has the binary places of stepTime, and may wrap.
    i64 delayed = 0;           // In all.
    u64 trapCode = 0;
    u64 trapDetail = 0;
    bool faulted = false;        // Set by a helper to abandon its instruction.
    bool stopRequested = false;  // Set during an access: the interpreter stops at the next mark.
    HelpersAllowed helpersAllowed = HelpersAllowed::All;

    // Meaningful only while an engine runs. Kept beside the state for short displacements.
    struct alignas(32) Hot {
        u64 codePage = 0;
        std::array<u64, 2> flagOperands{};
        u32 flagRecipe = 0;
    } hot;

    alignas(32) std::array<u8, kStateBytes> state{};
    alignas(32) std::array<u8, kScratchBytes> scratch{};  // The running engine's.

    // Seldom read, so they leave the short displacements to others.
    u64 timeOrigin = 0;
    u64 stepTime = u64{1} << kStepTimeFractionBits;

    u64 timeAtBudget(i64 left) const {
        return timeOrigin + ((spanAtZeroBudget - left * stepTime) >> kStepTimeFractionBits);
    }
    bool refusesHelper(bool isLocal) const {
        return helpersAllowed != HelpersAllowed::All && !(isLocal && helpersAllowed == HelpersAllowed::Local);
    }
    // It falls by one with each step.
    i64 stepCountdown() const { return budget + delayed; }
};

inline void raiseFloatFlags(Context& context, const StateLayout& layout, u32 raised) {
    if (layout.floatFlags != kNoSlot) {
        u8* slot = &context.state[layout.slots[layout.floatFlags].offset];
        u32 flags = 0;
        std::memcpy(&flags, slot, sizeof flags);
        flags |= raised;
        std::memcpy(slot, &flags, sizeof flags);
    }
}

// System work that IR does not express. State that is not a slot may be touched freely. An instruction
// whose helper changes the mode, address translation, time or interrupts must end by leaving.
struct Helper {
    std::string_view name;
    u64 (*function)(Context&, u64, u64, u64);
    SlotSet reads = SlotSet::all();
    SlotSet writes = SlotSet::all();
    bool mayFault = true;  // By setting Context::faulted.
    // It cannot fault, and touches nothing but its own CPU: no memory, no clock, no device and none of the
    // host's floats.
    bool isLocal = false;
    // A local helper that needs neither the pc nor the count of steps. Generated code calls it directly.
    bool isTimeless = false;
};

// The slots that must be in guest state when a helper is called.
constexpr SlotSet slotsSeenBy(const Helper& helper) {
    return helper.mayFault ? SlotSet::all() : helper.reads | helper.writes;
}

}  // namespace glassbox::ir
