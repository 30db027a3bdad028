#pragma once

#include "ir/interpreter/program.h"
#include "ir/region.h"

namespace glassbox::ir {

// Turns regions into Programs. One object serves many regions in turn, keeping its memory.
class ProgramWriter {
public:
    // The program lasts until the next call. Throws std::length_error if the region's values do not fit in
    // Context::scratch.
    Program write(const Region& region);

private:
    // A value is the bytes at an offset in Context, plus a constant if it is a word.
    struct Place {
        u16 offset = Program::kZero;
        bool isZeroExtended = false;  // To 8 bytes.
        i32 addend = 0;
    };
    struct Facts {
        Place place;
        u16 lastUse = 0;
        SlotId destination = kNoSlot;  // A slot that it can be computed straight into.
        bool startsFlagRun = false;
    };
    struct FlagRun {
        unsigned length = 0;
        Value first, second;
        FlagChoices choices;
    };

    void writeInstruction();
    void writeMark(const Inst& inst);
    bool writeWordOp(const Inst& inst);
    bool aliasOperand(const Inst& inst);
    void writeConstant(const Inst& inst);
    void writeEvaluation(const Inst& inst);
    void writeElementAccess(const Inst& inst);
    void writeStackCommand(const Inst& inst);
    // `detail` goes into Step::bytes: the size of an element, or whether a helper is local.
    void writeCall(Action action, const Inst& inst, u8 detail);
    u16 writeLiteral(const Bits& bits, unsigned bytes);
    void writeState(StateMap map);
    void put(SlotId slot, Value value, unsigned firstUseToKeep);
    void copy(u16 to, Place from, Type type);

    // use_finder.cpp
    void findUses();

    // flag_writer.cpp
    FlagRun findFlagRun(unsigned position) const;
    void writeFlagRun(const FlagRun& run);

    // access_writer.cpp
    void writeAccess(const Inst& inst);
    void writeAtomic(const Inst& inst);
    u16 writeEquality(Type type, u16 first, u16 second);
    u16 writeLinkTest(Value address);
    void writeLinkHeld(bool isHeld);
    Step accessStep(const Inst& inst, bool isLoad, Type type) const;

    // branch_writer.cpp
    void writeBranch(const Inst& inst);
    void writeEdge(const Edge& edge, bool isLast);
    void writeExit(const Inst& inst);
    void writeTrap(const Inst& inst);
    void land(std::size_t jump);

    Place placeOf(Value value) const { return facts_[value.index].place; }
    void setPlace(Value value, Place place);
    u16 plain(Value value);
    u16 temporary(unsigned bytes);
    u16 defineResult(unsigned bytesWritten);
    void vacate(unsigned begin, unsigned end, unsigned firstUseToKeep);
    void vacateState(unsigned firstUseToKeep);
    static u16 stateOffset(unsigned offset) { return offsetof(Context, state) + offset; }
    u16 slotOffset(SlotId slot) const { return stateOffset(region_->layout->slots[slot].offset); }
    Type typeOf(Value value) const { return (*region_)[value].type; }

    std::size_t emit(Step step);
    void emitPayload(const void* payload, std::size_t bytes);
    void startPendingInstruction();

    const Region* region_ = nullptr;
    BlockId block_ = 0;
    Value position_;
    std::vector<Facts> facts_;
    std::vector<Value> inSlots_;  // Values whose place is in guest state.
    std::vector<Step> steps_;
    std::vector<FlagRun> flagRuns_;
    std::size_t flagRunsWritten_ = 0;
    std::vector<std::size_t> blockStarts_;
    std::vector<std::pair<std::size_t, BlockId>> jumps_;
    unsigned nextTemporary_ = 0;
    unsigned firstReusableTemporary_ = 0;
    unsigned latestUse_ = 0;  // Of any value so far.
    u16 instructionOffset_ = 0;
    bool instructionIsPending_ = false;
    bool hasFarMarks_ = false;
    bool hasLoops_ = false;
};

}  // namespace glassbox::ir
