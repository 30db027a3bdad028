#include "emu/code/region_former.h"

#include <utility>

#include "ir/jit/jit.h"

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

void RegionFormer::discover(const CodePage& page, BasicBlock& entry, const BlockSource& source) {
    nodes_.assign(1, {&entry});
    unsigned instructions = entry.instructions;
    std::size_t ops = entry.ops;
    const auto consider = [&](u16 offset, u32 times) {
        if ((profiled_ && times == 0) || nodes_.size() == kMaxBlocks || nodeAt(offset) != kNone) {
            return;
        }
        // Going on to code that is compiled already costs one linked jump, and copying it would cost more.
        BasicBlock* block = page.entryAt(offset) == 0 ? source(offset) : nullptr;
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

std::vector<CodeRange> RegionFormer::form(const Cpu& cpu, const CodePage& page, BasicBlock& entry,
                                          const BlockSource& source, ir::Region& region) {
    discover(page, entry, source);
    connect();
    postorder_.clear();
    order(0);

    BlockLifter lifter{cpu, page, region};
    if (std::ranges::any_of(nodes_, [](const Node& node) { return node.jump == 0 || node.next == 0; })) {
        lifter.addEntryBlock(entry.range.begin);
    }
    std::vector<CodeRange> ranges;
    for (auto index = postorder_.rbegin(); index != postorder_.rend(); ++index) {
        const Node& node = nodes_[*index];
        node.block->heat = 0;
        lifter.liftRun(node.block->range.begin, node.limit);
        lifter.finish({node.jump != kNone, node.next != kNone, isRare(node.timesJumped, node.timesWentOn),
                       isRare(node.timesWentOn, node.timesJumped)});
        ranges.push_back({node.block->range.begin, node.limit});
    }
    lifter.resolveEdges();
    return ranges;
}

}  // namespace glassbox::emu
