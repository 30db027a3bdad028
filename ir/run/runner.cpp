#include "ir/run/runner.h"

#include <stdexcept>

#include "ir/float_stack.h"
#include "ir/interpreter/interpreter.h"
#include "ir/interpreter/program_writer.h"
#include "ir/jit/jit.h"
#include "ir/run/hosted_region.h"
#include "ir/run/sparse_memory.h"

namespace glassbox::ir {

class Runner::Machinery {
public:
    Machinery(const Region& region, Engine engine) : hosted_(region), layout_(*hosted_.region().layout) {
        context_.memory = &memory_;
        context_.tlb = context_.otherTlb = &memory_.tlb();
        context_.keyId = 1;
        if (engine == Engine::Jit) {
            const std::optional<Jit::Compiled> compiled =
                jit_.emplace(layout_, kCodeBytes).compile(hosted_.region());
            if (!compiled) {
                throw std::length_error("a region's host code is too large");
            }
            entry_ = compiled->start;
        }
    }

    Outcome run(const Start& start) {
        reset(start);
        if (!jit_) {
            return outcomeOf(interpretRegion());
        }
        // No exit is ever linked, so the host's stack cannot grow.
        const Stop stop = jit_->run(context_, entry_, 0, start.maxSteps).stop;
        if (stop != Stop::Replay) {
            return outcomeOf(stop);
        }
        // Generated code leaves faults and traps to the interpreter, which can only start from the top.
        reset(start);
        const Stop replayed = interpretRegion();
        if (replayed != Stop::Faulted && replayed != Stop::Trapped && context_.budget > 0) {
            throw std::logic_error("the JIT gave up where the interpreter does not");
        }
        return outcomeOf(replayed);
    }

private:
    static constexpr std::size_t kCodeBytes = 64 << 20;

    void write(u16 offset, Type type, const Bits& bits) {
        std::memcpy(&context_.state[offset], &bits, type.bytes());
    }
    Bits read(u16 offset, Type type) const {
        Bits bits;
        std::memcpy(bits.words.data(), &context_.state[offset], type.bytes());
        return bits;
    }

    void reset(const Start& start) {
        memory_.clear();
        context_.state = {};
        context_.pc = 0;
        context_.budget = start.maxSteps;
        context_.spanAtZeroBudget = start.maxSteps * context_.stepTime;
        if (layout_.floatStack) {
            new (&context_.state[layout_.floatStackOffset()]) stack::State{};
        }
        for (std::size_t index = 0; const StateArray& parameter : hosted_.parameters()) {
            write(parameter.offset, parameter.type, start.arguments.at(index++));
        }
        for (std::size_t slot = 0; slot < start.slots.size(); ++slot) {
            write(layout_.slots.at(slot).offset, layout_.slots[slot].type, start.slots[slot]);
        }
    }

    Stop interpretRegion() {
        if (program_.steps.empty()) {
            program_ = writer_.write(hosted_.region());
        }
        return interpret(program_, context_);
    }

    Outcome outcomeOf(Stop stop) const {
        if (stop == Stop::Trapped) {
            return {End::Trapped, {Bits{context_.trapCode}, Bits{context_.trapDetail}}};
        }
        if (stop == Stop::Faulted) {
            const std::optional<Access>& fault = memory_.fault();
            return fault ? Outcome{fault->isAligned() ? End::OutOfMemory : End::Misaligned,
                                   {Bits{fault->address}}}
                         : Outcome{End::CalledHelper};
        }
        Outcome outcome{End::Exited, {Bits{context_.pc}}};
        if (read(hosted_.hasReturned().offset, I1) != Bits{}) {
            outcome = {End::Returned};
            for (const StateArray& result : hosted_.results()) {
                outcome.values.push_back(read(result.offset, result.type));
            }
        } else if (context_.budget <= 0) {
            return {End::OutOfSteps};
        }
        for (const Slot& slot : layout_.slots) {
            outcome.slots.push_back(read(slot.offset, slot.type));
        }
        return outcome;
    }

    Context context_;
    HostedRegion hosted_;
    const StateLayout& layout_;
    SparseMemory memory_;
    ProgramWriter writer_;
    Program program_;
    std::optional<Jit> jit_;
    u32 entry_ = 0;
};

Runner::Runner(const Region& region, Engine engine)
    : machinery_(std::make_unique<Machinery>(region, engine)) {}

Runner::~Runner() = default;

Runner::Outcome Runner::run(const Start& start) { return machinery_->run(start); }

}  // namespace glassbox::ir
