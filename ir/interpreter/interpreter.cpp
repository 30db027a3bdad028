#include "ir/interpreter/interpreter.h"

#include <cstring>
#include <utility>

#include "ir/reference/evaluate.h"
#include "ir/reference/integer.h"
#include "ir/tlb_table.h"

namespace glassbox::ir {

namespace {

constexpr bool isWordCast(Op op) {
    return op == Op::Trunc || op == Op::ZExt || op == Op::SExt || op == Op::IntToPtr || op == Op::PtrToInt;
}

template <typename Word>
u64 loadAs(const u8* source) {
    Word word;
    std::memcpy(&word, source, sizeof word);
    return word;
}

}  // namespace

Bits Interpreter::bits(Value value) const {
    return (*region_)[value].type.bits() <= 64 ? Bits{word(value)} : wide_[value.index];
}

void Interpreter::setBits(Value value, const Bits& bits) {
    words_[value.index] = bits.low();
    wide_[value.index] = bits;
}

inline void Interpreter::readValue(Value value, const u8* source) {
    switch (const unsigned bytes = (*region_)[value].type.bytes()) {
        case 1: words_[value.index] = *source; break;
        case 2: words_[value.index] = loadAs<u16>(source); break;
        case 4: words_[value.index] = loadAs<u32>(source); break;
        case 8: words_[value.index] = loadAs<u64>(source); break;
        default: wide_[value.index] = Bits{}; std::memcpy(wide_[value.index].words.data(), source, bytes);
    }
}

inline void Interpreter::writeValue(Value value, u8* destination) const {
    switch (const unsigned bytes = (*region_)[value].type.bytes()) {
        case 1: std::memcpy(destination, &words_[value.index], 1); break;
        case 2: std::memcpy(destination, &words_[value.index], 2); break;
        case 4: std::memcpy(destination, &words_[value.index], 4); break;
        case 8: std::memcpy(destination, &words_[value.index], 8); break;
        default: std::memcpy(destination, wide_[value.index].words.data(), bytes);
    }
}

inline void Interpreter::writeState(StateMap map) {
    for (const StateEntry& entry : region_->entries(map)) {
        writeValue(entry.value, slot(entry.slot));
    }
}

inline bool Interpreter::stop(Stop reason, StateMap pending, u64 pc) {
    writeState(pending);
    context_->pc = pc;
    stop_ = reason;
    return false;
}

inline bool Interpreter::startInstruction(const Inst& mark, bool mayStop) {
    instructionOffset_ = mark.aux;
    if ((context_->budget <= 0 || context_->stopRequested) && mayStop) [[unlikely]] {
        return stop(Stop::Jumped, mark.stateMap(), instructionAddress());
    }
    --context_->budget;
    return true;
}

// `data` is the value to store, or the load's result.
inline bool Interpreter::access(const Inst& inst, Value data) {
    const Access request{word(inst.args[0]), static_cast<u8>((*region_)[data].type.bytes()),
                         inst.op != Op::Load, inst.accessMode()};
    const TlbTable& tlb = request.mode.unprivileged != 0 ? *context_->userTlb : *context_->tlb;
    u8* host = tlb.find(request.address, request.bytes, request.needsWrite());
    if (host != nullptr && request.isAligned()) [[likely]] {
        request.isStore ? writeValue(data, host) : readValue(data, host);
        return true;
    }
    Bits buffer = request.isStore ? bits(data) : Bits{};
    if (!context_->memory->access(request, buffer.words.data())) {
        return stop(Stop::Faulted, inst.stateMap(), instructionAddress());
    }
    setBits(data, buffer);
    return true;
}

bool Interpreter::callHelper(const Inst& inst, Value result) {
    writeState(inst.stateMap());
    context_->pc = instructionAddress();
    words_[result.index] = region_->helpers[inst.aux]->function(*context_, word(inst.args[0]),
                                                                word(inst.args[1]), word(inst.args[2]));
    return !std::exchange(context_->faulted, false) || stop(Stop::Faulted, {}, instructionAddress());
}

inline void Interpreter::follow(const Edge& edge) {
    writeState(edge.writes);
    jumpTarget_ = region_->blocks[edge.target].begin;
    if (edge.argumentCount == 0) {
        return;
    }
    arguments_.clear();  // An argument may be one of the parameters being replaced.
    for (const Value argument : region_->arguments(edge)) {
        arguments_.push_back(bits(argument));
    }
    for (const Bits& argument : arguments_) {
        setBits(Value{static_cast<u16>(jumpTarget_++)}, argument);
    }
}

void Interpreter::computeByReference(const Inst& inst, Value result) {
    Operands operands;
    for (unsigned index = 0; index < info(inst.op).operandCount; ++index) {
        operands[index] = bits(inst.args[index]);
    }
    u32 raised = 0;
    setBits(result, evaluate(operationOf(*region_, inst), operands, raised));
    if (raised != 0) {
        raiseFloatFlags(*context_, *region_->layout, raised);
    }
}

// Words go straight to the lane functions that evaluate() itself uses.
template <Op op>
[[gnu::always_inline]] inline void Interpreter::compute(const Inst& inst, Value result) {
    const u64 a = word(inst.args[0]);
    u64& out = words_[result.index];
    if constexpr (isPlainInteger(op)) {
        if (inst.type == I64) {
            out = integerLane(op, 64, a, word(inst.args[1]));
            return;
        }
        if (inst.type == I32) {
            out = static_cast<u32>(integerLane(op, 32, a, word(inst.args[1])));
            return;
        }
        if (inst.type.isWord()) {
            out = integerLane(op, inst.type.bits(), a, word(inst.args[1])) & lowMask(inst.type.bits());
            return;
        }
    } else if constexpr (isWordCast(op)) {
        if (const Type from = (*region_)[inst.args[0]].type; inst.type.isWord() && from.isWord()) {
            out = (op == Op::SExt ? signExtend(a, from.laneBits()) : a) & lowMask(inst.type.laneBits());
            return;
        }
    } else if constexpr (op == Op::ICmp) {
        out =
            holds(inst.predicate(), (*region_)[inst.args[0]].type.laneBits(), a, word(inst.args[1])) ? 1 : 0;
        return;
    } else if constexpr (op == Op::Select) {
        setBits(result, bits(inst.args[a != 0 ? 1 : 2]));
        return;
    } else if constexpr (op == Op::Bitcast) {
        setBits(result, bits(inst.args[0]));
        return;
    }
    computeByReference(inst, result);
}

// Returns false to leave the block: for jumpTarget_ if that is set, else for good.
template <Op op>
[[gnu::always_inline]] inline bool Interpreter::execute(const Inst& inst, Value result) {
    const auto& args = inst.args;
    if constexpr (op == Op::Const) {
        words_[result.index] = inst.literal();
        if (!inst.type.isWord()) {
            wide_[result.index] = region_->constant(inst);
        }
    } else if constexpr (op == Op::CodeAddress) {
        words_[result.index] = codePage_ + inst.literal();
    } else if constexpr (op == Op::Mark || op == Op::Checkpoint) {
        return startInstruction(inst, op == Op::Checkpoint || !region_->defersState);
    } else if constexpr (op == Op::Get) {
        readValue(result, slot(inst.aux));
    } else if constexpr (op == Op::Put) {
        writeValue(args[0], slot(inst.aux));
    } else if constexpr (op == Op::Load) {
        return access(inst, result);
    } else if constexpr (op == Op::Store || op == Op::StoreIf) {
        return (op == Op::StoreIf && word(args[2]) == 0) || access(inst, args[1]);
    } else if constexpr (op == Op::TrapIf || op == Op::Trap) {
        constexpr unsigned kCode = op == Op::TrapIf ? 1 : 0;
        if (op == Op::Trap || word(args[0]) != 0) {
            context_->trapCode = word(args[kCode]);
            context_->trapDetail = word(args[kCode + 1]);
            return stop(Stop::Trapped, inst.stateMap(), instructionAddress());
        }
    } else if constexpr (op == Op::CallHelper) {
        return callHelper(inst, result);
    } else if constexpr (op == Op::Jump || op == Op::Branch) {
        follow(region_->edges[inst.imm + (op == Op::Branch && word(args[0]) == 0 ? 1 : 0)]);
        return false;
    } else if constexpr (op == Op::Exit) {
        return stop(inst.exitKind() == ExitKind::Leave ? Stop::Left : Stop::Jumped, inst.stateMap(),
                    word(args[0]));
    } else if constexpr (op == Op::Call) {
        return stop(Stop::Jumped, region_->edges[inst.imm].writes, word(args[0]));
    } else if constexpr (op != Op::Nop && op != Op::Param) {
        compute<op>(inst, result);
    }
    return true;
}

Stop Interpreter::run(const Region& region, Context& context) {
    region_ = &region;
    context_ = &context;
    codePage_ = context.pc & ~kPageOffsetMask;
    if (words_.size() < region.insts.size()) {
        words_.resize(region.insts.size());
        wide_.resize(region.insts.size());
    }
    const Inst* const insts = region.insts.data();
    for (jumpTarget_ = region.blocks[0].begin; jumpTarget_ != 0;) {
        bool goesOn = true;
        for (u16 index = std::exchange(jumpTarget_, 0); goesOn; ++index) {
            switch (insts[index].op) {
#define OP(name, ...)                                           \
    case Op::name:                                              \
        goesOn = execute<Op::name>(insts[index], Value{index}); \
        break;
#include "ir/ops.inc"
#undef OP
            }
        }
    }
    return stop_;
}

}  // namespace glassbox::ir
