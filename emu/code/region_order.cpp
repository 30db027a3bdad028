// RegionFormer: putting the blocks in order, and placing the checks between them.
#include <utility>

#include "emu/code/block_lifter.h"
#include "emu/code/region_former.h"

namespace glassbox::emu {

// Blocks overlap where a jump lands inside one. The earlier then stops there, and hands on its profile.
void RegionFormer::connect() {
    for (Node& node : nodes_) {
        const CodeRange range = node.block->range;
        node.limit = range.end;
        for (const Node& other : nodes_) {
            if (other.block->range.end == range.end && other.page == node.page &&
                other.place.call == node.place.call) {
                node.timesJumped += other.block->timesJumped;
                node.timesWentOn += other.block->timesWentOn;
                // A jump may also land inside an instruction, and skip its prefix.
                if (other.block->range.begin > range.begin &&
                    node.block->program.hasInstructionAt(other.block->range.begin)) {
                    node.limit = std::min(node.limit, other.block->range.begin);
                }
            }
        }
        if (node.limit != range.end) {
            node.next = nodeAt(Place{node.pageDistance() + node.limit, node.place.call});
        } else {
            node.next = nodeAt(nextOf(node).place);
            node.jump = nodeAt(jumpOf(node).place);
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
    order_.push_back(node);
}

// No mapping changes while generated code runs, so a page is checked only where some way to it has not been.
// A call's return into the region's own page may come from outside, with nothing checked.
void RegionFormer::placePageChecks() {
    std::vector<u32> checked(plan_.runs.size(), ~0U);
    checked[0] = 1;
    for (bool changed = true; std::exchange(changed, false);) {
        for (std::size_t index = 0; index < plan_.runs.size(); ++index) {
            RegionPlan::Run& run = plan_.runs[index];
            const Node& node = nodes_[order_[index]];
            const bool isCall =
                node.limit == node.block->range.end &&
                (node.block->ending == FlowKind::Call || node.block->ending == FlowKind::Jump);
            for (RegionPlan::Way* way : {&run.jump, &run.next}) {
                if (way->isInside()) {
                    const RegionPlan::Run& target = plan_.runs[way->run];
                    const bool isEntry = isCall && way == &run.next && target.page == 0 && target.call == 0;
                    const u32 known = checked[way->run] & (isEntry ? 1 : checked[index] | 1U << target.page);
                    way->checksPage = !bitSet(checked[index], target.page);
                    changed |= std::exchange(checked[way->run], known) != known;
                }
            }
        }
    }
}

// Every loop needs one, and so does a path that could otherwise grow too long. A call has its own.
void RegionFormer::placeBudgetChecks() {
    std::array<u16, kNone> stepsBefore{};
    for (std::size_t index = 0; index < plan_.runs.size(); ++index) {
        RegionPlan::Run& run = plan_.runs[index];
        const Node& node = nodes_[order_[index]];
        unsigned steps = stepsBefore[index] + node.block->instructions;
        if (node.limit == node.block->range.end && node.block->ending == FlowKind::Call &&
            node.jump == kNone) {
            continue;
        }
        run.checksBudget = run.jump.run <= index || run.next.run <= index ||
                           steps + BlockLifter::kMaxInstructions > ir::Jit::kMaxStepsBetweenChecks;
        steps = run.checksBudget ? 1 : steps;
        for (const RegionPlan::Way way : {run.jump, run.next}) {
            if (way.isInside()) {
                stepsBefore[way.run] = std::max<unsigned>(stepsBefore[way.run], steps);
            }
        }
    }
}

RegionPlan RegionFormer::arrange() {
    connect();
    order_.clear();
    order(0);
    std::ranges::reverse(order_);
    for (std::size_t index = 0; index < order_.size(); ++index) {
        nodes_[order_[index]].run = index;
    }
    const auto way = [&](unsigned node, u32 times, u32 otherTimes) {
        return RegionPlan::Way{static_cast<u8>(node == kNone ? kNone : nodes_[node].run),
                               isRare(times, otherTimes)};
    };
    plan_.runs.reserve(order_.size());
    for (const unsigned index : order_) {
        const Node& node = nodes_[index];
        const bool branches = node.block->ending == FlowKind::Branch;
        plan_.runs.push_back({{node.block->range.begin, node.limit},
                              node.page,
                              node.place.call,
                              way(node.jump, node.timesJumped, branches ? node.timesWentOn : 0),
                              way(node.next, node.timesWentOn, branches ? node.timesJumped : 0)});
        plan_.returnsToEntry |= node.jump == 0 || node.next == 0;
    }
    placeBudgetChecks();
    if (!plan_.farPages.empty()) {
        placePageChecks();
    }
    return std::move(plan_);
}

}  // namespace glassbox::emu
