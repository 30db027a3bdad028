#include "emu/code/region_former.h"

#include <utility>

#include "emu/code/compile_job.h"

namespace glassbox::emu {

namespace {

constexpr unsigned kMaxBlocks = 48;
// Well below Region::kMaxInsts, which the passes must stay within.
constexpr std::size_t kMaxOps = 8000;
constexpr unsigned kRareOdds = 8;

bool isRare(u32 times, u32 otherTimes) { return u64{times} * kRareOdds < otherTimes; }

}  // namespace

unsigned RegionFormer::nodeAt(std::optional<u16> offset) const {
    const auto found =
        std::ranges::find(nodes_, offset, [](const Node& node) { return node.block->range.begin; });
    return found == nodes_.end() ? kNone : found - nodes_.begin();
}

template <typename Source>
void RegionFormer::discover(BasicBlock& entry, Source source) {
    nodes_.assign(1, {&entry});
    unsigned instructions = entry.instructions;
    std::size_t ops = entry.ops;
    const auto consider = [&](u16 offset, u32 times) {
        if (nodes_.size() == kMaxBlocks || nodeAt(offset) != kNone) {
            return;
        }
        BasicBlock* block = source(offset, times);
        if (block != nullptr && !block->isBreakpoint && ops + block->ops <= kMaxOps &&
            instructions + block->instructions <= ir::Jit::kMaxStepsBetweenChecks) {
            instructions += block->instructions;
            ops += block->ops;
            nodes_.push_back({block});
        }
    };
    for (std::size_t index = 0; index < nodes_.size(); ++index) {  // It grows meanwhile.
        const BasicBlock& block = *nodes_[index].block;
        if (block.jumpTarget) {
            consider(*block.jumpTarget, block.timesJumped);
        }
        if (block.goesOn) {
            consider(block.range.end, block.endsInCall ? block.timesJumped : block.timesWentOn);
        }
    }
}

// Blocks overlap where a jump lands inside one. The earlier then stops there, and hands on its profile.
void RegionFormer::connect() {
    for (Node& node : nodes_) {
        const CodeRange range = node.block->range;
        node.limit = range.end;
        for (const Node& other : nodes_) {
            if (other.block->range.end == range.end) {
                node.timesJumped += other.block->timesJumped;
                node.timesWentOn += other.block->timesWentOn;
                // A jump may also land inside an instruction, and skip its prefix.
                if (other.block->range.begin > range.begin &&
                    node.block->program.hasInstructionAt(other.block->range.begin)) {
                    node.limit = std::min(node.limit, other.block->range.begin);
                }
            }
        }
        if (node.limit != range.end || node.block->goesOn) {
            node.next = nodeAt(node.limit);
        }
        if (node.limit == range.end) {
            node.jump = nodeAt(node.block->jumpTarget);
        }
    }
}

// The likelier successor is visited last, so in reverse postorder it comes straight after.
void RegionFormer::order(unsigned node) {
    if (node == kNone || std::exchange(nodes_[node].isVisited, true)) {
        return;
    }
    const Node& current = nodes_[node];
    const bool jumpIsLikelier = current.timesJumped > current.timesWentOn;
    order(jumpIsLikelier ? current.next : current.jump);
    order(jumpIsLikelier ? current.jump : current.next);
    postorder_.push_back(node);
}

RegionPlan RegionFormer::arrange() {
    connect();
    postorder_.clear();
    order(0);
    RegionPlan plan;
    plan.runs.reserve(postorder_.size());
    for (auto index = postorder_.rbegin(); index != postorder_.rend(); ++index) {
        const Node& node = nodes_[*index];
        plan.runs.push_back(
            {{node.block->range.begin, node.limit},
             {node.jump != kNone, node.next != kNone, isRare(node.timesJumped, node.timesWentOn),
              isRare(node.timesWentOn, node.timesJumped)}});
        plan.returnsToEntry |= node.jump == 0 || node.next == 0;
    }
    return plan;
}

// Going on to code that is compiled already costs one linked jump, and copying it would cost more.
RegionPlan RegionFormer::plan(const CodePage& page, BasicBlock& entry, const BlockSource& source) {
    discover(entry, [&](u16 offset, u32 times) -> BasicBlock* {
        BasicBlock* block =
            (times != 0 || !profiled_) && page.entryAt(offset) == 0 ? source(offset) : nullptr;
        return block != nullptr && block->job != nullptr && block->job->plan.entry() == offset ? nullptr
                                                                                               : block;
    });
    return arrange();
}

// Generated code counts no edges, but where it has often left by one, the block there has been compiled.
RegionPlan RegionFormer::planAgain(const CodePage& page, BasicBlock& entry) {
    discover(entry, [&](u16 offset, u32 times) {
        return times != 0 || page.entryAt(offset) != 0 ? page.blockAt(offset) : nullptr;
    });
    return arrange();
}

unsigned liftRegion(const Cpu& cpu, const CodePage& page, const RegionPlan& plan, ir::Region& region) {
    BlockLifter lifter{cpu, page, region};
    if (plan.returnsToEntry) {
        lifter.addEntryBlock(plan.entry());
    }
    unsigned instructions = 0;
    for (const RegionPlan::Run& run : plan.runs) {
        instructions += lifter.liftRun(run.range.begin, run.range.end);
        lifter.finish(run.successors);
    }
    lifter.resolveEdges();
    return instructions;
}

}  // namespace glassbox::emu
