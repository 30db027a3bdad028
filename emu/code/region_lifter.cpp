// Turns the control flow that a front end names into terminators, as a plan says.
#include "emu/code/block_lifter.h"

namespace glassbox::emu {

namespace {

using Way = RegionPlan::Way;

class RegionLifter : public BlockLifter {
public:
    RegionLifter(const Cpu& cpu, std::span<const CodeText* const> pages, const RegionPlan& plan,
                 ir::Region& region, Lifter::Purpose purpose)
        : BlockLifter(cpu, pages[0]->key, region, purpose), pages_(pages), plan_(plan) {}

    LiftedRegion liftAll() {
        if (plan_.returnsToEntry) {
            lifter.beginBlock();
            jumpTo({0});
        }
        std::vector<ir::BlockId> blocks;
        for (const RegionPlan::Run& run : plan_.runs) {
            blocks.push_back(lifter.beginBlock());
            lifted_.instructions +=
                liftRun(*pages_[run.page], plan_.distanceOf(run.page), run.range.begin, run.range.end);
            finish(run);
        }
        for (const PendingEdge& pending : pendingEdges_) {
            edges()[pending.edge].target = blocks[pending.run];
        }
        return std::move(lifted_);
    }

    void finish(const RegionPlan::Run& run) {
        if (run.checksBudget) {
            makeLastMarkACheckpoint();
        }
        const std::optional<u32> bypass = lifter.bypass();
        if (bypass) {
            finishWithBypass(run, *bypass);
        } else {
            finishFlow(run);
        }
    }

private:
    struct PendingEdge {
        std::size_t edge;
        u8 run;
    };

    std::vector<ir::Edge>& edges() { return lifter.region().edges; }
    const RegionPlan::Call& callOf(const RegionPlan::Run& run) const { return plan_.calls[run.call - 1]; }
    ir::BlockId nextBlock() { return lifter.region().blockCount(); }

    void goOn(const RegionPlan::Run& run) { comeBack(run.next, nextOffset(), run.call); }
    void leave() { lifter.endWithExit(targetAddress(), ir::ExitKind::Leave); }
    void leaveIf(ir::Value condition, const RegionPlan::Run& run) {
        branch(
            condition, {.isRare = true}, [&] { leave(); }, run.next, [&] { goOn(run); });
    }

    void finishFlow(const RegionPlan::Run& run) {
        const Lifter::Flow flow = lifter.flow();
        const auto jump = [&] { go(run.jump, run.call, [&] { return targetAddress(); }); };
        switch (flow.kind) {
            case FlowKind::Next: return goOn(run);
            case FlowKind::Jump:
                return run.next.isInside() ? callAndComeBack(run, callOf(run).returnOffset, callOf(run).outer)
                                           : jump();
            case FlowKind::Branch:
                return branch(flow.condition, run.jump, jump, run.next, [&] { goOn(run); });
            case FlowKind::LeaveIf: return leaveIf(flow.condition, run);
            case FlowKind::Call:
                return run.jump.isInside() ? jump() : callAndComeBack(run, nextOffset(), run.call);
            case FlowKind::Return: return returnBy(run.next, run);
            // The plan goes on from here if it has split a block where the key is not the page's.
            case FlowKind::Leave: return run.next.isInside() ? leaveIf(lifter.boolean(true), run) : leave();
            case FlowKind::Trap: return lifter.endWithTrap(flow.trapCode, flow.target);
        }
    }

    // The plan takes the instruction for a branch.
    void finishWithBypass(const RegionPlan::Run& run, u32 first) {
        edges()[first].rare = run.jump.isRare;
        edges()[first + 1].rare = run.next.isRare && !run.jump.isRare;
        switch (lifter.flow().kind) {
            case FlowKind::Jump: exit(targetAddress(), run.call); break;
            case FlowKind::Call:
                lifter.endWithCall(targetAddress(), nextBlock(), nextOffset());
                lifter.beginBlock();
                goOn(run);
                break;
            case FlowKind::Return: returnBy(run.jump, run); break;
            default: finishFlow(run);
        }
        connect(first + 2, run.next, [&] {
            if (changesKey()) {
                lifter.endWithExit(lifter.codeAddress(nextOffset()), ir::ExitKind::Leave);
            } else {
                goOn(run);
            }
        });
    }

    void jumpTo(Way way) {
        pendingEdges_.push_back({edges().size(), way.run});
        lifter.endWithJump({});
    }

    // A way that cannot be a bare edge gets a block, which its function fills.
    template <typename Fill>
    void connect(std::size_t edge, Way way, Fill fill) {
        if (way.isInside() && !way.checksPage) {
            return pendingEdges_.push_back({edge, way.run});
        }
        const ir::BlockId block = lifter.beginBlock();
        edges()[edge].target = block;
        fill();
    }

    template <typename Taken, typename Otherwise>
    void branch(ir::Value condition, Way taken, Taken fillTaken, Way otherwise, Otherwise fillOtherwise) {
        const std::size_t first = edges().size();
        lifter.endWithBranch(condition, {.rare = taken.isRare}, {.rare = otherwise.isRare && !taken.isRare});
        connect(first, taken, fillTaken);
        connect(first + 1, otherwise, fillOtherwise);
    }

    // The calls that the region has taken in are made now, so that their returns find them on the host's
    // stack.
    void exit(ir::Value address, u8 call) {
        while (call != 0) {
            const auto [returnOffset, outer] = plan_.calls[call - 1];
            lifter.endWithCall(address, nextBlock(), returnOffset);
            lifter.beginBlock();
            address = lifter.codeAddress(returnOffset);
            call = outer;
        }
        lifter.endWithExit(address, ir::ExitKind::Jump);
    }

    template <typename Address>
    void go(Way way, u8 call, Address address) {
        if (!way.isInside()) {
            return exit(address(), call);
        }
        if (!way.checksPage) {
            return jumpTo(way);
        }
        const RegionPlan::Run& target = plan_.runs[way.run];
        const ir::Value page = lifter.codeAddress(plan_.distanceOf(target.page));
        const ir::Value holds = lifter.emit(ir::Op::IsCode, ir::I1, {page}, 0, pages_[target.page]->id);
        branch(
            holds, {way.run}, [] {}, {.isRare = true}, [&] { exit(address(), target.call); });
    }

    void comeBack(Way way, i32 offset, u8 call) {
        go(way, call, [&] { return lifter.codeAddress(offset); });
    }

    void callAndComeBack(const RegionPlan::Run& run, i32 offset, u8 call) {
        lifter.endWithCall(targetAddress(), nextBlock(), offset);
        const ir::BlockId resume = lifter.beginBlock();
        // As an entry, a block that only exits could be linked to itself and spin without taking a step.
        if (run.next.isInside() && call == 0 && static_cast<u32>(offset) < ir::kPageSize) {
            lifted_.resumes.push_back({static_cast<u16>(offset), resume});
        }
        comeBack(run.next, offset, call);
    }

    void returnBy(Way way, const RegionPlan::Run& run) {
        const ir::Value target = lifter.flow().target;
        if (run.call == 0) {
            return lifter.endWithExit(target, ir::ExitKind::Return);
        }
        const RegionPlan::Call call = callOf(run);
        branch(
            lifter.icmp(ir::Predicate::Eq, target, lifter.codeAddress(call.returnOffset)), way,
            [&] { comeBack(way, call.returnOffset, call.outer); }, {.isRare = true},
            [&] { exit(target, call.outer); });
    }

    std::span<const CodeText* const> pages_;
    const RegionPlan& plan_;
    std::vector<PendingEdge> pendingEdges_;
    LiftedRegion lifted_;
};

}  // namespace

BasicBlock liftAlone(const Cpu& cpu, const CodeText& page, u16 begin, unsigned limit, ir::Region& region,
                     const CodePage* breakpoints) {
    const RegionPlan plan;
    const std::array pages{&page};
    RegionLifter lifter{cpu, pages, plan, region, Lifter::Purpose::Interpret};
    lifter.lifter.beginBlock();
    lifter.liftRun(page, 0, begin, limit, breakpoints);
    lifter.finish({});
    BasicBlock block;
    lifter.describe(block);
    return block;
}

LiftedRegion liftRegion(const Cpu& cpu, std::span<const CodeText* const> pages, const RegionPlan& plan,
                        ir::Region& region) {
    return RegionLifter{cpu, pages, plan, region, Lifter::Purpose::Compile}.liftAll();
}

BasicBlock liftBlock(const Cpu& cpu, const CodePage& page, u16 offset, ir::Region& region,
                     ir::ProgramWriter& writer) {
    const bool mayStop = !page.breakpoints.empty() || !page.stoppingEncodings.empty();
    BasicBlock block = liftAlone(cpu, page, offset, ir::kPageSize, region, mayStop ? &page : nullptr);
    block.isBreakpoint = mayStop && page.isBreakpoint(offset);
    block.program = writer.write(region);
    return block;
}

}  // namespace glassbox::emu
