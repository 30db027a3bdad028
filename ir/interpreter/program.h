#pragma once

#include <cstddef>
#include <span>

#include "ir/context.h"
#include "ir/predicate.h"
#include "ir/reference/integer.h"

namespace glassbox::ir {

// What a step does. A family is followed by its members, one for each word width.
enum class Action : u8 {
    Nop,
    Checkpoint,
    Page,        // The offsets of later steps are in the page `imm` bytes from the region's.
    Literal,     // The next step holds 16 bytes for `out`.
    Copy,        // `aux` bytes.
    Evaluate,    // The next step holds the Operation. The third and fourth operands are `aux` and `imm`.
    Select,      // Of words. `aux` is the condition.
    LoadBytes,   // `bytes` of them. `aux` is the AccessMode, and the address is `a` plus `imm`.
    StoreBytes,  // The same, with the data at `b`.
    Helper,      // The next step holds the pointer. The third operand is `aux`.
    GetElement,  // `bytes` of the array at `b`, whose index mask is `aux` and stride `imm`. The index is `a`.
    PutElement,  // The same, with the data at `out`.
    RunAhead,    // The next step holds the Op. The third operand is `aux`.
    Delay,
    Stack,  // The command `imm`, with the Request in `aux`, on the stack at `b`. `a` has `bytes`.
    Jump,   // By `imm` steps.
    JumpIf,
    JumpUnless,
    Exit,  // To `b` plus `imm`, with the Stop in `aux`.
    Trap,
    Load,
    Store = Load + 5,
    Move = Store + 5,  // Writes only the width's own bytes.
    SignExtend = Move + 5,
    Compare = SignExtend + 5,  // `aux` is the Predicate. Writes one byte.
    Flags = Compare + 5,       // `bytes` of them, near `out`. The next step holds the FlagChoices.
    Integer = Flags + 5,       // The ops of integerLane(), five members each.
};

constexpr bool hasPayload(Action action) {
    return action == Action::Literal || action == Action::Evaluate || action == Action::Helper ||
           action == Action::RunAhead || (action >= Action::Flags && action < Action::Integer);
}

inline constexpr std::array<unsigned, 5> kWordWidths{1, 8, 16, 32, 64};

constexpr Action member(Action family, unsigned bits, Op op = Op::Add) {
    const unsigned width = bits == 1 ? 0 : std::countr_zero(bits) - 2;
    const unsigned row = static_cast<unsigned>(op) - static_cast<unsigned>(Op::Add);
    return static_cast<Action>(static_cast<unsigned>(family) + row * kWordWidths.size() + width);
}

// `out`, `a` and `b` are offsets in Context, so a step reads and writes guest state in place. The second
// operand of a word op is the word at `b` plus `imm`. A word result fills 8 bytes unless noted.
struct Step {
    Action action = Action::Nop;
    u8 bytes = 0;
    u16 startsInstruction : 1 = 0;
    u16 instructionOffset : 15 = 0;
    u16 out = 0;
    u16 a = 0;
    u16 b = 0;
    u16 aux = 0;
    i32 imm = 0;
};
static_assert(sizeof(Step) == 16);

// Which answer each flag takes: that of a Predicate, the same against zero, or a constant.
struct FlagChoices {
    static constexpr unsigned kAgainstZero = kPredicateNames.size();
    static constexpr unsigned kFalse = 2 * kAgainstZero;

    struct Flag {
        u8 answer;
        u8 offset;
    };
    std::array<Flag, 8> flags{};
};
static_assert(sizeof(FlagChoices) == sizeof(Step));

// A region in the form that the interpreter runs. Gets, constants and most casts and puts have become
// operands, which leaves about two steps for each guest instruction.
struct Program {
    static constexpr u16 kZero = offsetof(Context, zero);

    const StateLayout* layout = nullptr;
    std::span<const Step> steps;
    bool defersState = false;

    bool hasInstructionAt(unsigned offset) const {
        for (std::size_t index = 0; index < steps.size(); index += hasPayload(steps[index].action) ? 2 : 1) {
            if (steps[index].startsInstruction != 0 && steps[index].instructionOffset == offset) {
                return true;
            }
        }
        return false;
    }
};

}  // namespace glassbox::ir
