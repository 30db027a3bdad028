#include "ir/passes/forward_state.h"

#include <algorithm>
#include <stdexcept>

#include "ir/context.h"

namespace glassbox::ir {

namespace {
// Beyond this, unstored parameters would only be spilled.
constexpr unsigned kMaxUnstoredParameters = 6;
}  // namespace

StateMap ForwardState::mapOf(const SlotValues& from, SlotSet slots) {
    auto& entries = builder_->region().stateEntries;
    const auto first = static_cast<u32>(entries.size());
    for (const SlotId slot : slots) {
        entries.push_back({slot, from.values[slot]});
    }
    return {first, static_cast<u32>(entries.size() - first)};
}

Value ForwardState::valueOf(SlotId slot) {
    if (slot == input_->layout->floatFlags) {  // Floating-point ops change it behind our back.
        return builder_->get(slot);
    }
    if (!now_.known.has(slot)) {
        now_.set(slot, builder_->get(slot));
    }
    return now_.values[slot];
}

void ForwardState::put(const Inst& inst, bool isDoomed) {
    const StateLayout& layout = *input_->layout;
    const SlotId slot = inst.aux;
    const Value value = renaming_[inst.args[0].index];
    if (slot == layout.floatFlags) {
        return builder_->put(slot, value);
    }
    if (now_.known.has(slot) && now_.values[slot] == value) {
        return;
    }
    now_.set(slot, value);
    if (isDoomed || layout.conditionFlags.has(slot)) {
        now_.unstored.add(slot);
        currentMap_.reset();
        return;
    }
    builder_->put(slot, value);
    if (now_.unstored.has(slot)) {
        now_.unstored.remove(slot);
        currentMap_.reset();
    }
}

void ForwardState::copy(Value position) {
    const Inst& original = (*input_)[position];
    if (!info(original.op).has(kMapped)) {
        renaming_[position.index] = builder_->append(original.renamed(renaming_));
        return;
    }
    Inst inst = original.renamed(renaming_);
    if (inst.op == Op::CallHelper) {
        const Helper& helper = *input_->helpers[inst.aux];
        inst.setStateMap(mapOf(now_, now_.unstored & slotsSeenBy(helper)));
        now_.unstored -= slotsSeenBy(helper);
        now_.known -= helper.writes;
        currentMap_.reset();
    } else {
        currentMap_ = currentMap_ ? currentMap_ : mapOf(now_, now_.unstored);
        inst.setStateMap(*currentMap_);
    }
    renaming_[position.index] = builder_->append(inst);
}

void ForwardState::connect(u32 edgeIndex, const SlotValues& from, const Contract& contract) {
    Region& output = builder_->region();
    Edge& edge = output.edges[edgeIndex];
    edge.firstArgument = output.edgeArguments.size();
    for (const Value argument : input_->arguments(input_->edges[edgeIndex])) {
        output.edgeArguments.push_back(renaming_[argument.index]);
    }
    for (const SlotId slot : contract.parameters) {
        output.edgeArguments.push_back(from.values[slot]);
    }
    if (output.edgeArguments.size() - edge.firstArgument > Region::kMaxParameters) {
        throw std::length_error("a block would need too many parameters");
    }
    edge.argumentCount = output.edgeArguments.size() - edge.firstArgument;
    const SlotSet writes = from.unstored - contract.unstored - contract.dead;
    const SlotSet flags =
        from.unstored & input_->layout->conditionFlags;  // Cheap to store only all together.
    edge.writes = mapOf(from, (writes & flags).empty() ? writes : writes | flags);
}

// Leaves in now_ the values that every predecessor shares and that are worth keeping.
ForwardState::Contract ForwardState::negotiate(BlockId merge) {
    const SlotFlow::Facts& facts = slots_[merge];
    const SlotSet flags = input_->layout->conditionFlags;
    const SlotValues& first = atEnd_[flow_.predecessors(merge).front().block];
    SlotSet known = first.known - facts.dead;
    SlotSet unstored, differing;
    for (const auto& predecessor : flow_.predecessors(merge)) {
        const SlotValues& other = atEnd_[predecessor.block];
        known &= other.known;
        unstored |= other.unstored;
        for (const SlotId slot : known) {
            differing |= other.values[slot] == first.values[slot] ? SlotSet{} : SlotSet{slot};
        }
    }
    Contract contract{{}, {}, facts.dead};
    // Flags are cheap to store only all together.
    if (((unstored & flags) - facts.dead - (known - differing)).empty()) {
        contract.unstored = unstored & flags & known;
    }
    unsigned unstoredParameters = 0;
    for (const SlotId slot : (known & unstored & facts.doomed) - flags) {
        if (!differing.has(slot) || ++unstoredParameters <= kMaxUnstoredParameters) {
            contract.unstored.add(slot);
        }
    }
    for (const SlotId slot : known) {
        const bool isConstant = builder_->region()[first.values[slot]].op == Op::Const;
        if (!differing.has(slot) && (contract.unstored.has(slot) || isConstant)) {
            now_.set(slot, first.values[slot]);
        } else if (contract.unstored.has(slot) || facts.read.has(slot)) {
            contract.parameters.add(slot);
        }
    }
    return contract;
}

void ForwardState::enterBlock(BlockId block) {
    builder_->beginBlock();
    for (unsigned index = 0; index < input_->parameterCount(block); ++index) {
        copy(Value{static_cast<u16>(input_->blocks[block].begin + index)});
    }
    currentMap_.reset();
    elements_.forget();
    now_.known = now_.unstored = {};
    const auto predecessors = flow_.predecessors(block);
    if (predecessors.size() == 1) {
        if (input_->terminator(predecessors[0].block).op != Op::Call) {
            now_ = atEnd_[predecessors[0].block];
        }
        return;
    }
    if (predecessors.empty()) {
        return;
    }
    const Contract contract = flow_.isLoopHeader(block) ? loopContract(block) : negotiate(block);
    if (!flow_.isLoopHeader(block)) {
        for (const auto& predecessor : predecessors) {
            connect(predecessor.edge, atEnd_[predecessor.block], contract);
        }
    }
    const StateLayout& layout = *input_->layout;
    for (const SlotId slot : contract.parameters) {
        const bool mirrored = !contract.unstored.has(slot) && !layout.conditionFlags.has(slot);
        now_.set(slot, builder_->parameter(layout.slots[slot].type, mirrored ? slot : kNoSlot));
    }
    now_.unstored = contract.unstored;
}

// An edge to any other merge waits until all that merge's predecessors are known.
void ForwardState::endBlock(BlockId block, const Inst& terminator) {
    const auto edges = input_->edgesOf(terminator);
    for (const Edge& edge : edges) {
        for (const SlotId slot : slots_[edge.target].carried) {
            valueOf(slot);
        }
    }
    copy(Value{static_cast<u16>(input_->blocks[block].end - 1)});
    for (u32 index = 0; index < edges.size(); ++index) {
        const BlockId target = edges[index].target;
        if (flow_.isLoopHeader(target)) {
            connect(terminator.imm + index, now_, loopContract(target));
        } else if (!flow_.isMerge(target)) {
            connect(terminator.imm + index, now_,
                    {{}, terminator.op == Op::Call ? SlotSet{} : SlotSet::all()});
        }
    }
    if (!edges.empty()) {
        atEnd_[block] = now_;
    }
}

void ForwardState::copyBlock(BlockId block) {
    const unsigned begin = input_->blocks[block].begin + input_->parameterCount(block);
    const unsigned last = input_->blocks[block].end - 1;
    SlotSet doomed = slots_[block].doomedAtEnd;
    for (unsigned index = last; index-- > begin;) {
        if (const Inst& inst = input_->insts[index]; inst.op == Op::Put) {
            putIsDoomed_[index] = doomed.has(inst.aux) ? 1 : 0;
            doomed.add(inst.aux);
        } else if (inst.op == Op::CallHelper) {
            doomed -= slotsSeenBy(*input_->helpers[inst.aux]);
        }
    }
    for (u16 index = begin; index < last; ++index) {
        if (const Inst& inst = input_->insts[index]; inst.op == Op::Get) {
            renaming_[index] = valueOf(inst.aux);
        } else if (inst.op == Op::Put) {
            put(inst, putIsDoomed_[index] != 0);
        } else if (ForwardElements::serves(inst)) {
            renaming_[index] = elements_.append(*builder_, inst.renamed(renaming_));
        } else {
            elements_.noteOther(inst);
            copy(Value{index});
        }
    }
    endBlock(block, input_->insts[last]);
}

void ForwardState::run(const Region& input, Region& output) {
    input_ = &input;
    flow_.analyse(input);
    slots_.analyse(input, flow_);
    output.reset(*input.layout);
    output.defersState = true;
    output.wrapsAddresses = input.wrapsAddresses;
    output.edges = input.edges;
    output.wideConstants = input.wideConstants;
    output.helpers = input.helpers;
    builder_.emplace(output);
    renaming_.resize(input.insts.size());
    putIsDoomed_.resize(input.insts.size());
    atEnd_.resize(std::max(atEnd_.size(), input.blocks.size()));
    for (BlockId block = 0; block < input.blockCount(); ++block) {
        enterBlock(block);
        copyBlock(block);
    }
}

}  // namespace glassbox::ir
