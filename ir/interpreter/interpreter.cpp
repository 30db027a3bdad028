#include "ir/interpreter/interpreter.h"

#include <cstring>
#include <utility>

#include "ir/float_stack.h"
#include "ir/reference/evaluate.h"
#include "ir/run_ahead.h"

namespace glassbox::ir {

namespace {

// Each handler ends by calling the next, which gives the host's branch predictor one site for each.
// `fuel` is how many more instructions may start, and the budget is that plus `reserve`.
struct Run {
    const Program& program;
    u64 page;
    i64 reserve = 0;
    Stop stop = Stop::Jumped;
};
struct Next {
    const Step* step;  // Null when the run is over.
    i64 fuel;
};
using Handler = Next (*)(const Step*, Context&, i64 fuel, Run&);

extern const std::array<Handler, 256> kHandlers;

u8* at(Context& context, unsigned offset) { return reinterpret_cast<u8*>(&context) + offset; }

template <unsigned bits>
u64 read(const u8* source) {
    u64 word = 0;
    std::memcpy(&word, source, (bits + 7) / 8);
    return word;
}

template <unsigned bits>
u64 first(const Step* step, Context& context) {
    return read<bits>(at(context, step->a));
}

template <unsigned bits>
u64 second(const Step* step, Context& context) {
    return (read<bits>(at(context, step->b)) + step->imm) & lowMask(bits);
}

// A word at a time, since copying a variable length is slow, and so is reading wider than was just written.
[[gnu::always_inline]] inline Bits readBits(const u8* source, unsigned bytes) {
    if (bytes <= 8) {
        return Bits{bytes == 4 ? read<32>(source) : read<64>(source) & lowMask(bytes * 8)};
    }
    Bits bits{read<64>(source), read<64>(source + 8) & lowMask(bytes * 8 - 64)};
    if (bytes == sizeof bits) {
        bits.words[2] = read<64>(source + 16);
        bits.words[3] = read<64>(source + 24);
    }
    return bits;
}

void writeBits(u8* destination, const Bits& bits, unsigned bytes) {
    const auto writeWord = [&](unsigned word) { std::memcpy(destination + word * 8, &bits.words[word], 8); };
    if (bytes == 8 || bytes == 16) {
        writeWord(0);
        writeWord(bytes / 16);
    } else {
        std::memcpy(destination, &bits, bytes);
    }
}

template <typename Payload>
Payload payloadOf(const Step* step) {
    Payload payload;
    std::memcpy(static_cast<void*>(&payload), step + 1, sizeof payload);
    return payload;
}

Next stopAt(const Step* step, Context& context, i64 fuel, Run& run, Stop stop) {
    context.pc = run.page + step->instructionOffset;
    run.stop = stop;
    return {nullptr, fuel};
}

[[gnu::always_inline]] inline Next perform(const Step* step, Context& context, i64 fuel, Run& run) {
    fuel -= step->startsInstruction;
    if (fuel < 0) [[unlikely]] {
        return stopAt(step, context, 0, run, Stop::Jumped);
    }
    return kHandlers[static_cast<unsigned>(step->action)](step, context, fuel, run);
}

[[gnu::always_inline]] inline Next yield(u64 word, const Step* step, Context& context, i64 fuel, Run& run) {
    std::memcpy(at(context, step->out), &word, sizeof word);
    return perform(step + 1, context, fuel, run);
}

// After code outside has run: it may have asked for a stop.
Next resume(const Step* step, const Context& context, i64 fuel, Run& run) {
    if (context.stopRequested && !run.program.defersState) {
        run.reserve += std::exchange(fuel, 0);
    }
    return {step, fuel};
}

Next nop(const Step* step, Context& context, i64 fuel, Run& run) {
    return perform(step + 1, context, fuel, run);
}

Next checkpoint(const Step* step, Context& context, i64 fuel, Run& run) {
    const bool pauses = fuel + run.reserve < 0 || context.stopRequested;
    return pauses ? stopAt(step, context, fuel + 1, run, Stop::Jumped) : Next{step + 1, fuel};
}

Next turnPage(const Step* step, Context& context, i64 fuel, Run& run) {
    run.page = context.hot.codePage + step->imm;
    return perform(step + 1, context, fuel, run);
}

Next literal(const Step* step, Context& context, i64 fuel, Run& run) {
    std::memcpy(at(context, step->out), step + 1, sizeof(Step));
    return perform(step + 2, context, fuel, run);
}

Next copy(const Step* step, Context& context, i64 fuel, Run& run) {
    writeBits(at(context, step->out), readBits(at(context, step->a), step->aux), step->aux);
    return perform(step + 1, context, fuel, run);
}

Next evaluateOperation(const Step* step, Context& context, i64 fuel, Run& run) {
    const auto operation = payloadOf<Operation>(step);
    const auto operand = [&](unsigned index, unsigned offset) {
        return readBits(at(context, offset), operation.operandTypes[index].bytes());
    };
    const Operands operands{operand(0, step->a), operand(1, step->b), operand(2, step->aux),
                            operand(3, step->imm)};
    u32 raised = 0;
    writeBits(at(context, step->out), evaluate(operation, operands, raised), step->bytes);
    raiseFloatFlags(context, *run.program.layout, raised);
    return {step + 2, fuel};
}

Next select(const Step* step, Context& context, i64 fuel, Run& run) {
    const u64 chosen = *at(context, step->aux) != 0 ? first<64>(step, context) : second<64>(step, context);
    return yield(chosen & lowMask(step->bytes * 8), step, context, fuel, run);
}

template <bool isStore>
Access accessOf(const Step* step, Context& context) {
    return {first<64>(step, context) + step->imm, step->bytes, isStore, std::bit_cast<AccessMode>(step->aux)};
}

[[gnu::always_inline]] inline u8* findHost(const Access& access, const Context& context) {
    const TlbTable& tlb = access.mode.otherPrivilege != 0 ? *context.otherTlb : *context.tlb;
    return access.isAligned() ? tlb.find(access.address, access.bytes, access.needsWrite()) : nullptr;
}

template <bool isStore>
[[gnu::noinline]] Next accessBytes(const Step* step, Context& context, i64 fuel, Run& run) {
    const Access access = accessOf<isStore>(step, context);
    Bits data;
    if (isStore) {
        data = readBits(at(context, step->b), access.bytes);
    }
    if (u8* host = access.mode.usesDataTlb() ? findHost(access, context) : nullptr) {
        if (isStore) {
            std::memcpy(host, &data, access.bytes);
        } else {
            std::memcpy(data.words.data(), host, access.bytes);
        }
    } else {
        context.pc = run.page + step->instructionOffset;
        context.budget = fuel + run.reserve;
        if (const AccessResult result = context.memory->access(access, &data); result != AccessResult::Done) {
            return stopAt(step, context, fuel, run,
                          result == AccessResult::Faulted ? Stop::Faulted : Stop::Watched);
        }
    }
    if (!isStore) {
        writeBits(at(context, step->out), data, std::max<unsigned>(access.bytes, sizeof(u64)));
    }
    return resume(step + 1, context, fuel, run);
}

template <unsigned bits>
Next load(const Step* step, Context& context, i64 fuel, Run& run) {
    const u8* host = findHost(accessOf<false>(step, context), context);
    return host != nullptr ? yield(read<bits>(host), step, context, fuel, run)
                           : accessBytes<false>(step, context, fuel, run);
}

template <unsigned bits>
Next store(const Step* step, Context& context, i64 fuel, Run& run) {
    u8* host = findHost(accessOf<true>(step, context), context);
    if (host == nullptr) {
        return accessBytes<true>(step, context, fuel, run);
    }
    std::memcpy(host, at(context, step->b), (bits + 7) / 8);
    return perform(step + 1, context, fuel, run);
}

Next callHelper(const Step* step, Context& context, i64 fuel, Run& run) {
    if (context.refusesHelper(step->bytes != 0)) {
        return stopAt(step, context, fuel, run, Stop::Watched);
    }
    context.pc = run.page + step->instructionOffset;
    context.budget = fuel + run.reserve;
    const u64 result = payloadOf<decltype(Helper::function)>(step)(
        context, first<64>(step, context), second<64>(step, context), read<64>(at(context, step->aux)));
    if (std::exchange(context.faulted, false)) {
        return stopAt(step, context, fuel, run, Stop::Faulted);
    }
    std::memcpy(at(context, step->out), &result, sizeof result);
    return resume(step + 2, context, fuel, run);
}

u8* elementOf(const Step* step, Context& context) {
    return at(context, step->b + (first<16>(step, context) & step->aux) * step->imm);
}

Next getElement(const Step* step, Context& context, i64 fuel, Run& run) {
    std::memcpy(at(context, step->out), elementOf(step, context), step->bytes);
    return perform(step + 1, context, fuel, run);
}

Next putElement(const Step* step, Context& context, i64 fuel, Run& run) {
    std::memcpy(elementOf(step, context), at(context, step->out), step->bytes);
    return perform(step + 1, context, fuel, run);
}

Next runStringAhead(const Step* step, Context& context, i64 fuel, Run& run) {
    const u64 spareSteps = context.stopRequested ? 0 : std::max<i64>(fuel + run.reserve, 0);
    const u64 count =
        runAhead(payloadOf<Op>(step), *context.tlb, first<64>(step, context), second<64>(step, context),
                 std::min(read<64>(at(context, step->aux)), spareSteps), step->bytes);
    std::memcpy(at(context, step->out), &count, sizeof count);
    return {step + 2, fuel - static_cast<i64>(count)};
}

Next delay(const Step* step, Context& context, i64 fuel, Run& run) {
    const auto span = static_cast<i64>(second<32>(step, context));
    const u64 time = context.timeAtBudget(fuel + run.reserve);
    const i64 spent = std::min(span, fuel);  // The instruction must still end.
    context.delayed += span;
    run.reserve -= span - spent;
    return yield(time, step, context, fuel - spent, run);
}

Next commandStack(const Step* step, Context& context, i64 fuel, Run&) {
    const u128 operand = u128{read<64>(at(context, step->a + sizeof(u64)))} << 64 | first<64>(step, context);
    const u128 result = stack::run(*reinterpret_cast<stack::State*>(at(context, step->b)),
                                   stack::Command::unpack(step->imm), static_cast<stack::Request>(step->aux),
                                   operand & ~u128{0} >> 8 * (sizeof operand - step->bytes));
    const Bits bits = Bits::of(result);
    std::memcpy(at(context, step->out), &bits, sizeof bits);
    return {step + 1, fuel};
}

// Returning bounds the host's stack where calls are not turned into jumps.
Next jump(const Step* step, Context&, i64 fuel, Run&) { return {step + step->imm, fuel}; }

template <bool when>
Next jumpIf(const Step* step, Context& context, i64 fuel, Run& run) {
    if ((first<1>(step, context) != 0) == when) {
        return perform(step + step->imm, context, fuel, run);  // Always forward.
    }
    return perform(step + 1, context, fuel, run);
}

Next exit(const Step* step, Context& context, i64 fuel, Run& run) {
    context.pc = second<64>(step, context);
    run.stop = static_cast<Stop>(step->aux);
    return {nullptr, fuel};
}

Next trap(const Step* step, Context& context, i64 fuel, Run& run) {
    context.trapCode = first<64>(step, context);
    context.trapDetail = second<64>(step, context);
    return stopAt(step, context, fuel, run, Stop::Trapped);
}

template <unsigned bits>
Next move(const Step* step, Context& context, i64 fuel, Run& run) {
    const u64 word = second<bits>(step, context);
    std::memcpy(at(context, step->out), &word, (bits + 7) / 8);
    return perform(step + 1, context, fuel, run);
}

template <unsigned bits>
Next extendSign(const Step* step, Context& context, i64 fuel, Run& run) {
    return yield(signExtend(second<bits>(step, context), bits) & lowMask(step->bytes * 8), step, context,
                 fuel, run);
}

// A bit for each Predicate. Answering every question is quicker than a branch on which one is asked.
template <unsigned bits, unsigned... pairs>
[[gnu::always_inline]] inline u64 answers(u64 a, u64 b, std::integer_sequence<unsigned, pairs...>) {
    const u64 holding = ((u64{holds(static_cast<Predicate>(2 * pairs), bits, a, b)} << 2 * pairs) | ...);
    return holding * 3 ^ ((u64{2} << 2 * pairs) | ...);
}

template <unsigned bits>
[[gnu::always_inline]] inline u64 answers(u64 a, u64 b) {
    return answers<bits>(a, b, std::make_integer_sequence<unsigned, kPredicateNames.size() / 2>{});
}

template <unsigned bits>
[[gnu::flatten]] Next compare(const Step* step, Context& context, i64 fuel, Run& run) {
    *at(context, step->out) =
        answers<bits>(first<bits>(step, context), second<bits>(step, context)) >> step->aux & 1;
    return perform(step + 1, context, fuel, run);
}

template <unsigned bits>
[[gnu::flatten]] Next setFlags(const Step* step, Context& context, i64 fuel, Run& run) {
    const u64 a = first<bits>(step, context);
    const u64 all = answers<bits>(a, second<bits>(step, context)) |
                    answers<bits>(a, 0) << FlagChoices::kAgainstZero | u64{2} << FlagChoices::kFalse;
    const auto* choices = reinterpret_cast<const u8*>(step + 1);
    u8* flags = at(context, step->out);
    for (const u8* end = choices + step->bytes * sizeof(FlagChoices::Flag); choices != end;
         choices += sizeof(FlagChoices::Flag)) {
        flags[choices[offsetof(FlagChoices::Flag, offset)]] =
            all >> choices[offsetof(FlagChoices::Flag, answer)] & 1;
    }
    return perform(step + 2, context, fuel, run);
}

template <Op op, unsigned bits>
Next integer(const Step* step, Context& context, i64 fuel, Run& run) {
    const u64 word = integerLane(op, bits, first<bits>(step, context), second<bits>(step, context));
    return yield(word & lowMask(bits), step, context, fuel, run);
}

constexpr std::array<Handler, 256> makeHandlers() {
    std::array<Handler, 256> table{};
    const auto set = [&](Action action, Handler handler) {
        table.at(static_cast<unsigned>(action)) = handler;
    };
    set(Action::Nop, nop);
    set(Action::Checkpoint, checkpoint);
    set(Action::Page, turnPage);
    set(Action::Literal, literal);
    set(Action::Copy, copy);
    set(Action::Evaluate, evaluateOperation);
    set(Action::Select, select);
    set(Action::LoadBytes, accessBytes<false>);
    set(Action::StoreBytes, accessBytes<true>);
    set(Action::Helper, callHelper);
    set(Action::GetElement, getElement);
    set(Action::PutElement, putElement);
    set(Action::RunAhead, runStringAhead);
    set(Action::Delay, delay);
    set(Action::Stack, commandStack);
    set(Action::Jump, jump);
    set(Action::JumpIf, jumpIf<true>);
    set(Action::JumpUnless, jumpIf<false>);
    set(Action::Exit, exit);
    set(Action::Trap, trap);
    const auto setWidth = [&]<unsigned bits, std::size_t... rows>(std::index_sequence<rows...>) {
        set(member(Action::Load, bits), load<bits>);
        set(member(Action::Store, bits), store<bits>);
        set(member(Action::Move, bits), move<bits>);
        set(member(Action::SignExtend, bits), extendSign<bits>);
        set(member(Action::Compare, bits), compare<bits>);
        set(member(Action::Flags, bits), setFlags<bits>);
        (set(member(Action::Integer, bits, plainInteger(rows)), integer<plainInteger(rows), bits>), ...);
    };
    [&]<std::size_t... widths>(std::index_sequence<widths...>) {
        (setWidth.template operator()<kWordWidths[widths]>(std::make_index_sequence<kPlainIntegerCount>{}),
         ...);
    }
    (std::make_index_sequence<kWordWidths.size()>{});
    return table;
}

constinit const std::array<Handler, 256> kHandlers = makeHandlers();

}  // namespace

Stop interpret(const Program& program, Context& context) {
    constexpr i64 kPlenty = i64{1} << 62;
    context.hot.codePage = context.pc & ~kPageOffsetMask;
    Next next{program.steps.data(), program.defersState ? kPlenty : context.budget};
    Run run{program, context.hot.codePage, context.budget - next.fuel};
    while (next.step != nullptr) {
        next = perform(next.step, context, next.fuel, run);
    }
    context.budget = next.fuel + run.reserve;
    return run.stop;
}

}  // namespace glassbox::ir
