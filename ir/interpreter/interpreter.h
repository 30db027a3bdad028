#pragma once

#include <vector>

#include "ir/context.h"
#include "ir/region.h"

namespace glassbox::ir {

// Runs a region one op at a time, straight from its instruction array.
class Interpreter {
public:
    // Starts at the entry block, with Context::pc in the region's page. Stops early, before a mark, when the
    // budget is spent or a stop is requested; a region that defers state stops only at checkpoints.
    Stop run(const Region& region, Context& context);

private:
    template <Op op>
    bool execute(const Inst& inst, Value result);
    template <Op op>
    void compute(const Inst& inst, Value result);
    void computeByReference(const Inst& inst, Value result);
    bool startInstruction(const Inst& mark, bool mayStop);
    bool access(const Inst& inst, Value data);
    bool callHelper(const Inst& inst, Value result);
    void follow(const Edge& edge);
    bool stop(Stop reason, StateMap pending, u64 pc);
    u64 instructionAddress() const { return codePage_ + instructionOffset_; }

    u64 word(Value value) const { return words_[value.index]; }
    Bits bits(Value value) const;
    void setBits(Value value, const Bits& bits);
    void readValue(Value value, const u8* source);
    void writeValue(Value value, u8* destination) const;
    u8* slot(SlotId id) const { return &context_->state[region_->layout->slots[id].offset]; }
    void writeState(StateMap map);

    const Region* region_ = nullptr;
    Context* context_ = nullptr;
    u64 codePage_ = 0;
    u16 instructionOffset_ = 0;
    unsigned jumpTarget_ = 0;
    Stop stop_ = Stop::Jumped;
    std::vector<u64> words_;  // Values of at most 64 bits, zero-extended.
    std::vector<Bits> wide_;  // The others.
    std::vector<Bits> arguments_;
};

}  // namespace glassbox::ir
