#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "ir/access.h"
#include "ir/bits.h"
#include "ir/op.h"
#include "ir/predicate.h"
#include "ir/state_layout.h"

namespace glassbox::ir {

struct Helper;

// The result of the instruction at `index`. Index 0 is no value.
struct Value {
    u16 index = 0;

    constexpr explicit operator bool() const { return index != 0; }
    constexpr bool operator==(const Value&) const = default;
    constexpr Value movedBy(int distance) const { return Value{static_cast<u16>(index + distance)}; }
};

using BlockId = u16;

enum class ExitKind : u8 {
    Jump,
    Return,  // A jump that probably matches the latest call.
    Leave,   // Goes back to the dispatcher, which looks at the mode, the time and interrupts.
};

// A run of Region::stateEntries: the slots whose values have not been written to guest state yet.
struct StateMap {
    u32 first : 24 = 0;
    u32 count : 8 = 0;

    constexpr bool operator==(const StateMap&) const = default;
};

struct StateEntry {
    SlotId slot;
    Value value;
};

struct Inst {
    Op op = Op::Nop;
    Type type;
    u16 aux = 0;  // The op's Attribute says what `aux` and `imm` hold.
    u32 imm = 0;
    std::array<Value, kMaxOperands> args{};

    std::span<const Value> operands() const { return {args.data(), info(op).operandCount}; }
    std::span<Value> operands() { return {args.data(), info(op).operandCount}; }

    // A literal takes the place of the operands. One of over 64 bits is Region::wideConstants[imm].
    u64 literal() const { return std::bit_cast<u64>(args); }
    void setLiteral(u64 bits) { args = std::bit_cast<decltype(args)>(bits); }
    // With the operands that `renaming` gives for their indexes, where no value stays none. Every pass does
    // this to every op, so it has no branch and no narrow store.
    Inst renamed(std::span<const Value> renaming) const {
        constexpr unsigned kBits = 8 * sizeof(Value);
        const u64 old = literal() & lowMask(kBits * info(op).operandCount);
        const auto lane = [&](unsigned index) {
            return u64{renaming[bitField(old, kBits * index, kBits)].index} << kBits * index;
        };
        Inst result = *this;
        result.setLiteral((literal() ^ old) | lane(0) | lane(1) | lane(2) | lane(3));
        return result;
    }

    bool operator==(const Inst&) const = default;

    Predicate predicate() const { return static_cast<Predicate>(aux); }
    AccessMode accessMode() const { return std::bit_cast<AccessMode>(aux); }
    // That of the op's load or its store. A cas needs write permission even if it stores nothing.
    AccessMode accessMode(bool ofLoad) const {
        AccessMode mode = accessMode();
        mode.forWrite = op == Op::CompareSwap ? ofLoad : mode.forWrite != 0;
        return mode;
    }
    ExitKind exitKind() const { return static_cast<ExitKind>(aux); }
    StateMap stateMap() const { return std::bit_cast<StateMap>(imm); }
    void setStateMap(StateMap map) { imm = std::bit_cast<u32>(map); }
    bool isMark() const { return op == Op::Mark || op == Op::Checkpoint; }
    // From the region's page to a mark's instruction, or to where a call resumes.
    i32 codeOffset() const { return static_cast<i32>(u32{args.back().index} << 16 | aux); }
    Inst atCodeOffset(i32 offset) const {
        return {op,
                type,
                static_cast<u16>(offset),
                imm,
                {args[0], args[1], args[2], Value{static_cast<u16>(offset >> 16)}}};
    }
    // These two are for accesses. A cas counts as a load.
    bool isLoad() const { return !type.isVoid() && op != Op::StoreConditional; }
    Value accessCondition() const {
        return op == Op::LoadIf ? args[1] : (op == Op::StoreIf ? args[2] : Value{});
    }
    unsigned edgeCount() const { return op == Op::Branch ? 2 : (op == Op::Jump || op == Op::Call ? 1 : 0); }
};
static_assert(sizeof(Inst) == 16);

struct Edge {
    BlockId target = 0;
    bool rare = false;  // A hint from the profile.
    u8 argumentCount = 0;
    u32 firstArgument = 0;  // In Region::edgeArguments.
    StateMap writes;        // Written to guest state when the edge is taken.
};

// Instructions [begin, end): its parameters first, and a terminator last.
struct Block {
    u16 begin = 0;
    u16 end = 0;
};

// An SSA control-flow graph over guest code, which it names by distance from one page. Block 0 is the entry
// and has no predecessor. Blocks lie in order, each after at least one of its predecessors.
struct Region {
    static constexpr unsigned kMaxInsts = 0xffff;
    static constexpr unsigned kMaxBlocks = 4096;
    static constexpr unsigned kMaxParameters = 255;  // Of a block.
    // Where addresses wrap, a smaller displacement is added after widening. A larger one is likely to be the
    // real base, with a negative index, and would make the sum pass 2^32.
    static constexpr i64 kNearDisplacement = 0x10000;

    const StateLayout* layout = nullptr;
    std::vector<Inst> insts;  // insts[0] is a placeholder that belongs to no block.
    std::vector<Block> blocks;
    std::vector<Edge> edges;
    std::vector<Value> edgeArguments;
    std::vector<StateEntry> stateEntries;
    std::vector<Bits> wideConstants;
    std::vector<const Helper*> helpers;
    // Puts have moved into state maps, so guest state is no longer exact at each mark.
    bool defersState = false;
    // Nothing depends on the upper half of a `ptr`, so the passes need not keep it. The text omits this.
    bool wrapsAddresses = false;

    // Empties the region and keeps its memory.
    void reset(const StateLayout& stateLayout);

    // Adds the helper to `helpers` if it is not there.
    u16 indexOf(const Helper& helper);
    // For a pass that has moved the ops: `renaming` gives the new value for each old index.
    void renameEdgeAndMapValues(std::span<const Value> renaming);
    // A region with no marks stands for no guest instructions.
    bool countsSteps() const;

    const Inst& operator[](Value value) const { return insts[value.index]; }
    const Inst& terminator(BlockId block) const { return insts[blocks[block].end - 1]; }
    unsigned parameterCount(BlockId block) const;
    // The Result ops of a Return.
    std::span<const Inst> resultsOf(Value returning) const;
    BlockId blockCount() const { return blocks.size(); }
    u16 instCount() const { return insts.size(); }

    std::span<const Edge> edgesOf(const Inst& inst) const {
        return inst.edgeCount() == 0 ? std::span<const Edge>{}
                                     : std::span{&edges[inst.imm], inst.edgeCount()};
    }
    std::span<const Value> arguments(const Edge& edge) const {
        return {edgeArguments.data() + edge.firstArgument, edge.argumentCount};
    }
    std::span<const StateEntry> entries(StateMap map) const {
        return {stateEntries.data() + map.first, map.count};
    }
    std::optional<u64> wordConstant(Value value) const {
        const Inst& inst = (*this)[value];
        return inst.op == Op::Const && inst.type.isWord() ? std::optional{inst.literal()} : std::nullopt;
    }
    Bits constant(const Inst& inst) const {
        return inst.type.bits() > 64 ? wideConstants[inst.imm] : Bits{inst.literal()};
    }
};

}  // namespace glassbox::ir
