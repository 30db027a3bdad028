#pragma once

#include <bit>
#include <optional>
#include <string>

#include "ir/extended.h"
#include "ir/float_policy.h"
#include "ir/region.h"

// The ops fstack and fstackpeek, on a ring of eight f80 registers that works as an x87's does. The arithmetic
// is that of fextended. Unlike the rest of guest state it is changed only by whole commands, so that the JIT
// can keep it in the host's own unit.
namespace glassbox::ir::stack {

inline constexpr unsigned kDepth = 8;

// Status and control words list the six exceptions in an order that differs from the IR's by these rotations
// to the right.
struct FlagMove {
    u32 irFlags;
    int rotation;
};
inline constexpr std::array<FlagMove, 3> kFlagMoves{
    {{kInvalid, 0}, {kSubnormal, 4}, {kDivideByZero | kOverflow | kUnderflow | kInexact, 31}}};
inline constexpr u32 kAllExceptions = 0x3f;
// Those that are found before there is a result, in the IR's order.
inline constexpr u32 kEarlyExceptions = kInvalid | kSubnormal | kDivideByZero;

constexpr u32 toWordOrder(u32 irFlags) {
    u32 flags = 0;
#pragma GCC unroll 3
    for (const FlagMove& move : kFlagMoves) {
        flags |= std::rotr(irFlags & move.irFlags, move.rotation);
    }
    return flags;
}

constexpr u32 toIrOrder(u32 word) {
    u32 flags = 0;
#pragma GCC unroll 3
    for (const FlagMove& move : kFlagMoves) {
        flags |= std::rotl(word, move.rotation) & move.irFlags;
    }
    return flags;
}

// Intel SDM vol. 1, 8.1.3 and 8.1.5.
namespace fsw {
inline constexpr u32 kStackFault = 1 << 6, kC0 = 1 << 8, kC1 = 1 << 9, kC2 = 1 << 10, kC3 = 1 << 14,
                     kConditions = kC0 | kC2 | kC3, kSummaryAndBusy = 0x8080;
inline constexpr unsigned kTopShift = 11;
}  // namespace fsw
namespace fcw {
inline constexpr u32 kAlwaysSet = 0x40, kWritable = 0x1f3f, kDefault = 0x37f;
inline constexpr unsigned kPrecisionShift = 8, kRoundingShift = 10;
}  // namespace fcw

struct State {
    using Register = std::array<u64, 2>;  // What follows its 80 bits means nothing.

    std::array<Register, kDepth> physical{};
    u16 control = fcw::kDefault;
    u16 status = 0;  // Without TOP and the summary.
    u8 top = 0;
    u8 tags = 0;  // A bit for each physical register that is not empty.

    Register& st(unsigned index) { return physical[(top + index) % kDepth]; }
    const Register& st(unsigned index) const { return physical[(top + index) % kDepth]; }
    void setControlWord(u16 word) { control = (word & fcw::kWritable) | fcw::kAlwaysSet; }
    u16 statusWord() const {
        const bool isPending = (status & ~control & kAllExceptions) != 0;
        return status | top << fsw::kTopShift | (isPending ? fsw::kSummaryAndBusy : 0);
    }
    void setStatusWord(u16 word) {
        status = word & (kAllExceptions | fsw::kStackFault | fsw::kC1 | fsw::kConditions);
        top = bitField(word, fsw::kTopShift, 3);
    }
    // The registers keep their bits.
    void reset() { *this = {physical}; }
};

// The source is ST(i) if the command names one, and otherwise the op's operand, in the command's format.
// Reading an empty register, or pushing onto a full one, is a stack fault, which gives the default NaN.
enum class Action : u8 {
    Push,         // The source.
    Compute,      // ST(0) = function(ST(0), source). Remainders and angles set C0, C2 and C3 as well.
    ComputeInto,  // ST(i) = function(ST(0), ST(i))
    Split,        // ST(0) = function(ST(0)), and pushes the cosine, the significand, or else 1.
    Compare,      // ST(0) with the source, into C0, C2 and C3.
    Order,        // The same, giving an Order instead.
    // ST(0) to ST(i), or else gives it in the format. An operand other than 0 makes that invalid.
    Store,
    Truncate,  // The same, rounding toward zero.
    Copy,      // ST(0) to ST(i), unless it is empty.
    Exchange,
    MoveIf,  // ST(i) to ST(0), unless the operand is 0.
    Negate,
    Absolute,
    Examine,  // The class and the sign of ST(0), into C0 to C3.
    Free,
    Rotate,  // Adds i to TOP.
    // These leave C1 alone.
    Status,   // Gives the word, without its summary.
    Control,  // Gives the word.
    SetControl,
    SetTags,  // And clears TOP.
    ClearFlags,
    Reset,
};

struct Command {
    Action action;
    extended::Function function = extended::Function::Load;
    extended::Format format = extended::Format::Extended;
    u8 namesRegister : 1 = 0;
    u8 index : 3 = 0;
    u8 pops : 2 = 0;
    // Without this, every exception counts as masked. An unmasked one may cancel the writes and the pops.
    u8 heedsMasks : 1 = 0;
    u8 reserved : 1 = 0;

    u32 packed() const { return std::bit_cast<u32>(*this); }
    static Command unpack(u32 imm) { return std::bit_cast<Command>(imm); }
    bool isValid() const;
    bool stores() const { return action == Action::Store || action == Action::Truncate; }
};

// As "compute.add.f32" or "store.st2.pop".
std::string describe(Command command);
std::optional<Command> commandNamed(std::string_view name);

// In the result of fstack, beside any Order: the command has raised an unmasked exception.
inline constexpr u32 kRaisedUnmasked = 0x100;

// What an op wants of its command. Only the first changes the state.
enum class Request : u8 { Perform, PeekAtValue, PeekIfProceeds };

inline Request requestOf(const Inst& inst) {
    return inst.op == Op::FStack ? Request::Perform
                                 : (inst.type == I1 ? Request::PeekIfProceeds : Request::PeekAtValue);
}

u128 run(State& state, Command command, Request request, u128 operand);

}  // namespace glassbox::ir::stack
