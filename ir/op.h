#pragma once

#include <array>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::ir {

enum class Op : u8 {
#define OP(name, ...) name,
#include "ir/ops.inc"
#undef OP
};

inline constexpr unsigned kMaxOperands = 4;

// What the type of an operand or a result must be. A digit names the operand that it follows from.
enum class Shape : u8 {
    None,
    Any,
    Bool,   // i1
    Dword,  // i32
    Long,   // i64
    Word,   // A scalar integer of at most 64 bits.
    Int,    // An integer, or a vector of them.
    OneInt,
    Atom,   // Integers that make up 8 to 128 bits.
    Float,  // A binary float, or a vector of them.
    Real,   // The same, or a decimal float.
    OneReal,
    Vector,
    IntVector,
    FourSingles,  // f32x4
    TwoLongs,     // i64x2
    FourDwords,   // i32x4
    Bytes,        // A vector of i8.
    Pointer,
    Same0,
    Same1,
    LaneOf0,
    MaskOf0,  // Integer lanes of the same width.
    VectorOf0,
    HalfOf0,    // Half the lanes, or half a scalar integer.
    TwiceOf0,   // Twice the lanes, or a scalar integer of twice the width.
    WideOf0,    // Integer lanes of twice the width.
    NarrowOf0,  // Integer lanes of half the width.
    PackOf0,    // Twice the lanes, of half the width.
    Cast,       // Any type that isValidCast() allows.
};

// What an instruction keeps in its `aux` and `imm` fields.
enum class Attribute : u8 {
    Plain,
    Literal,    // See Inst::literal().
    Mirror,     // aux: the slot that is known to hold the same value, or kNoSlot.
    Offset,     // See Inst::codeOffset().
    Slot,       // aux
    Array,      // aux: an index into StateLayout::arrays.
    Access,     // aux: AccessMode
    Helper,     // aux: an index into Region::helpers.
    ExitKind,   // aux
    Predicate,  // aux
    Lane,       // aux
    Policy,     // aux: FloatPolicy
    Relations,  // aux: FloatPolicy; imm: a set of kLess, kEqual, kGreater and kUnordered.
    Number,     // imm
    Function,   // aux: extended::Task
    Command,    // imm: stack::Command
    OneEdge,    // imm: an index into Region::edges.
    TwoEdges,   // imm: the first of two.
};

// A pure op depends on its operands alone.
inline constexpr u8 kPure = 0;
inline constexpr u8 kCommutes = 1;
// Depends on state, but can be dropped if unused.
inline constexpr u8 kReads = 2;
// Stays, and keeps its place among the other effects.
inline constexpr u8 kEffect = 4;
// Carries a state map in `imm`.
inline constexpr u8 kMapped = 8 | kEffect;
inline constexpr u8 kFaults = 16 | kMapped;
inline constexpr u8 kEnds = 32 | kEffect;
inline constexpr u8 kLeaves = kEnds | kMapped;
// Pure, but for ORing sticky flags into StateLayout::floatFlags. It stays even if unused.
inline constexpr u8 kRaises = 64 | kEffect;
// Cannot be repeated, so nothing after it in its guest instruction may fault.
inline constexpr u8 kChanges = 128 | kEffect;
inline constexpr u8 kAtomic = kFaults | kChanges;

struct OpInfo {
    std::string_view text;
    Shape result;
    std::array<Shape, kMaxOperands> operands;
    Attribute attribute;
    u8 effects;
    std::string_view meaning;
    u8 operandCount = 0;

    constexpr bool has(u8 effect) const { return (effects & effect) == effect; }
    // Whether the last operand is a rounding mode.
    constexpr bool rounds() const { return has(kRaises) && operands[operandCount - 1] == Shape::Dword; }
    constexpr bool isPure() const { return (effects & ~kCommutes) == 0; }
};

inline constexpr auto kOps = [] {
    using enum Shape;
#define GLASSBOX_LIST(...) __VA_ARGS__
#define OP(name, text, result, operands, attribute, effects, meaning) \
    OpInfo{text, result, {GLASSBOX_LIST operands}, Attribute::attribute, effects, meaning},
    std::array table{
#include "ir/ops.inc"
    };
#undef OP
#undef GLASSBOX_LIST
    for (OpInfo& row : table) {
        for (const Shape shape : row.operands) {
            row.operandCount += shape == None ? 0 : 1;
        }
    }
    return table;
}();

constexpr const OpInfo& info(Op op) { return kOps[static_cast<unsigned>(op)]; }

}  // namespace glassbox::ir
