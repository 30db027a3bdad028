#include "ir/passes/slot_flow.h"

#include <algorithm>

#include "ir/context.h"

namespace glassbox::ir {

namespace {
// What a loop can keep in host registers and still have some left to compute with.
constexpr unsigned kMaxCarriedWords = 7;
constexpr unsigned kMaxCarriedVectors = 9;
}  // namespace

void SlotFlow::summarise(BlockId block) {
    Summary& summary = summaries_[block];
    for (unsigned index = region_->blocks[block].begin; index < region_->blocks[block].end; ++index) {
        const Inst& inst = region_->insts[index];
        if (inst.op == Op::Get) {
            summary.readFirst |= SlotSet{inst.aux} - summary.written - summary.barred;
        } else if (inst.op == Op::Put) {
            summary.written |= SlotSet{inst.aux} - summary.barred;
            if (!summary.showsState && !summary.readFirst.has(inst.aux)) {
                summary.writtenUnseen.add(inst.aux);
            }
        } else if (info(inst.op).has(kMapped) || inst.op == Op::Call) {
            summary.showsState = true;
            if (inst.op == Op::CallHelper) {
                summary.barred |= slotsSeenBy(*region_->helpers[inst.aux]);
            }
        }
    }
    facts_[block].dead = summary.writtenUnseen;
    facts_[block].read = summary.readFirst;
}

void SlotFlow::propagate(BlockId block) {
    const Inst& terminator = region_->terminator(block);
    SlotSet dead, read, doomed;
    if (terminator.op == Op::Jump || terminator.op == Op::Branch) {
        dead = doomed = SlotSet::all();
        for (const Edge& edge : region_->edgesOf(terminator)) {
            const Facts& next = facts_[edge.target];
            dead &= next.dead;
            if (!edge.rare || terminator.op == Op::Jump) {
                read |= next.read;
                doomed &= flow_->isLoopHeader(edge.target) ? next.carriedUnstored | next.dead : next.doomed;
            }
        }
    }
    const Summary& summary = summaries_[block];
    Facts& facts = facts_[block];
    facts.dead |= summary.showsState ? SlotSet{} : dead - summary.readFirst;
    facts.read |= read - summary.written - summary.barred;
    facts.doomedAtEnd = doomed;
    facts.doomed = summary.written | (doomed - summary.barred);
}

// Only an innermost loop without calls gains from keeping slots in registers.
void SlotFlow::chooseCarried(BlockId header) {
    const StateLayout& layout = *region_->layout;
    Facts& facts = facts_[header];
    facts.carried = facts.carriedUnstored = facts.read & layout.conditionFlags;

    if (!flow_->isLeafLoop(*region_, header)) {
        return;
    }

    std::array<unsigned, kMaxSlots> weights{};
    SlotSet touched, written;
    for (BlockId block = header; block <= flow_->predecessors(header).back().block; ++block) {
        if (flow_->isRare(block) && !flow_->isRare(header)) {
            continue;
        }
        for (unsigned index = region_->blocks[block].begin; index < region_->blocks[block].end; ++index) {
            if (const Inst& inst = region_->insts[index]; inst.op == Op::Get || inst.op == Op::Put) {
                touched.add(inst.aux);
                written |= inst.op == Op::Put ? SlotSet{inst.aux} : SlotSet{};
                ++weights[inst.aux];
            }
        }
    }
    std::vector<SlotId> candidates;
    for (const SlotId slot : (touched & (facts.read | written)) - facts.dead - layout.conditionFlags) {
        if (slot != layout.floatFlags) {
            // A value that one round hands to the next is on the critical path.
            weights[slot] *= facts.read.has(slot) ? (written.has(slot) ? 16 : 8) : 1;
            candidates.push_back(slot);
        }
    }
    std::ranges::stable_sort(candidates, std::greater{}, [&](SlotId slot) { return weights[slot]; });
    unsigned words = 0, vectors = 0;
    for (const SlotId slot : candidates) {
        const unsigned reserve = facts.read.has(slot) ? 0 : 2;
        if (layout.slots[slot].type.isWord() ? ++words + reserve <= kMaxCarriedWords
                                             : ++vectors + reserve <= kMaxCarriedVectors) {
            facts.carried.add(slot);
        }
    }
    facts.carriedUnstored |= facts.carried & written;
}

void SlotFlow::analyse(const Region& region, const ControlFlow& flow) {
    region_ = &region;
    flow_ = &flow;
    const auto count = static_cast<BlockId>(region.blocks.size());
    summaries_.assign(count, {});
    facts_.assign(count, {});
    const auto propagateAll = [&] {
        for (BlockId block = count; block-- > 0;) {
            propagate(block);
        }
    };
    std::vector<BlockId> headers;
    for (BlockId block = 0; block < count; ++block) {
        summarise(block);
        if (flow.isLoopHeader(block)) {
            headers.push_back(block);
        }
    }
    propagateAll();
    if (headers.empty()) {
        return;
    }
    // Assume that carried slots stay unstored, then store those that a likely exit would store anyway.
    std::ranges::for_each(headers, [&](BlockId header) { chooseCarried(header); });
    propagateAll();
    for (const BlockId header : headers) {
        Facts& facts = facts_[header];
        facts.carriedUnstored &= facts.doomed | region.layout->conditionFlags;
        facts.carried &= facts.read | facts.carriedUnstored;
    }
    propagateAll();
}

}  // namespace glassbox::ir
