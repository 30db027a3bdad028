#pragma once

#include "ir/builder.h"
#include "ir/context.h"
#include "tests/ir/edge_values.h"

namespace glassbox::ir::test {

// The guest that random regions are written for: more slots than the host has registers, and a few pages.
struct ToyGuest {
    static constexpr SlotId kWords = 20, kFirstFlag = kWords, kFlags = 5, kFirstVector = kFirstFlag + kFlags;
    static constexpr SlotId kVectors = 16, kFirstNarrow = kFirstVector + kVectors,
                            kFloatFlags = kFirstNarrow + 3;
    static constexpr u64 kCodePage = 0x7000'0000'5000;
    static constexpr u64 kData = 0x40000;
    static constexpr unsigned kPages = 8;

    static const StateLayout& layout();
};

// Writes regions with the shapes that front ends make, and many that they do not: any control flow,
// block parameters, values that live across instructions, and every kind of effect.
class RandomRegion {
public:
    RandomRegion(u64 seed, Region& region);
    void write();

private:
    unsigned below(unsigned bound) { return random_.below(bound); }
    bool oneIn(unsigned count) { return below(count) == 0; }
    Type wordType() { return intType(oneIn(4) ? 8 << below(2) : 32 << below(2)); }
    SlotId wordSlot() { return below(oneIn(2) ? 4 : ToyGuest::kWords); }

    void writeBlock(BlockId block);
    void writeInstruction(bool isCheckpoint);
    void writeAccess();
    void writeAtomic();
    void writeFlags();
    void writePut();
    void endBlock(BlockId block);
    Target edgeTo(BlockId block, std::vector<Value>& arguments);
    Value keep(Value value);
    Value valueOf(Type type, unsigned depth = 0);
    Value fromState(Type type);
    Value word(Type type, unsigned depth);
    Value truth(unsigned depth);
    Value vector(unsigned depth);
    Value address();

    struct Shape {
        std::vector<BlockId> successors;
        std::vector<Type> parameters;
        unsigned predecessors = 0;
        bool isResume = false;
        std::vector<Value> inherited;
    };

    EdgeValues random_;
    Builder b_;
    std::vector<Shape> shapes_;
    std::vector<Value> available_;
    std::vector<Value> fromEntry_;
    bool hasCalls_ = false;
    u16 offset_ = 0;
};

}  // namespace glassbox::ir::test
