#include "emu/code/block_lifter.h"

#include <cstring>

namespace glassbox::emu {

using Kind = Lifter::Flow::Kind;

namespace {
// Ends a run of instructions that expand a great deal.
constexpr std::size_t kMaxOps = 2000;
}  // namespace

BlockLifter::BlockLifter(const Cpu& cpu, const CodePage& page, ir::Region& region)
    : cpu_(cpu), page_(page), lifter_(region, page.mode) {
    region.reset(cpu.layout());
}

void BlockLifter::addEntryBlock(u16 offset) {
    lifter_.beginBlock();
    jumpInside(offset);
}

void BlockLifter::checkTail(unsigned bytes) {
    for (unsigned word = 0; word * sizeof(u64) < bytes; ++word) {
        const u64 mask = lowMask((bytes - word * sizeof(u64)) * 8);
        const ir::Value found = lifter_.load(ir::I64, lifter_.codeAddress(ir::kPageSize + word * sizeof(u64)),
                                             {.space = ir::Space::kCode});
        lifter_.trapIf(lifter_.icmp(ir::Predicate::Ne, lifter_.bitAnd(found, mask), page_.tail[word] & mask),
                       kStaleTail);
    }
}

// The next page can be mapped anywhere, so an instruction that runs into it checks those bytes each time.
unsigned BlockLifter::liftInstruction() {
    std::span<const u8> code = page_.bytes.subspan(end_);
    const std::size_t inPage = code.size();
    std::array<u8, Lifter::kLongestInstruction + sizeof page_.tail> joined;
    if (inPage < Lifter::kLongestInstruction) {
        std::memcpy(std::ranges::copy(code, joined.data()).out, page_.tail.data(), sizeof page_.tail);
        code = {joined.data(), Lifter::kLongestInstruction};
    }
    lifter_.startInstruction(code, end_);
    const unsigned length = cpu_.lift(lifter_);
    if (length > inPage) {
        lifter_.region().insts.resize(lastMark_);
        lifter_.startInstruction(code, end_);
        checkTail(length - inPage);
        cpu_.lift(lifter_);
    }
    return length;
}

unsigned BlockLifter::liftRun(u16 begin, unsigned limit) {
    block_ = lifter_.beginBlock();
    const std::size_t firstOp = lifter_.region().insts.size();
    begin_ = end_ = begin;
    instructions_ = 0;
    do {
        lastInstruction_ = end_;
        lastMark_ = lifter_.region().insts.size();
        end_ += liftInstruction();
    } while (++instructions_ < kMaxInstructions && lifter_.flow().kind == Kind::Next && end_ < limit &&
             !page_.isBreakpoint(end_) && lifter_.region().insts.size() - firstOp < kMaxOps);
    return instructions_;
}

std::optional<u16> BlockLifter::jumpTarget() const {
    const Lifter::Flow& flow = lifter_.flow();
    const u64 target = lastInstruction_ + flow.delta;
    const bool isDirect = (flow.kind == Kind::Jump || flow.kind == Kind::Branch) && !flow.target;
    if (!isDirect || target >= ir::kPageSize || (target & lowMask(page_.alignmentLog2)) != 0) {
        return std::nullopt;
    }
    return target;
}

void BlockLifter::describe(BasicBlock& block) {
    const Kind kind = lifter_.flow().kind;
    block.range = {begin_, std::min<u16>(end_, ir::kPageSize)};
    block.lastInstruction = lastInstruction_;
    block.nextOffset = end_;
    block.instructions = instructions_;
    block.ops = lifter_.region().insts.size();
    block.isBreakpoint = page_.isBreakpoint(begin_);
    block.endsInCall = kind == Kind::Call;
    block.goesOn = end_ < ir::kPageSize && (kind == Kind::Next || kind == Kind::Branch ||
                                            kind == Kind::Call || kind == Kind::LeaveIf);
    block.jumpTarget = jumpTarget();
}

ir::Value BlockLifter::targetAddress() {
    const Lifter::Flow& flow = lifter_.flow();
    if (flow.target) {
        return flow.target;
    }
    const bool leaves = flow.kind == Kind::Leave || flow.kind == Kind::LeaveIf;
    return leaves ? lifter_.codeAddress(end_) : lifter_.address(flow.delta);
}

void BlockLifter::jumpInside(u16 offset) {
    pendingEdges_.push_back({lifter_.region().edges.size(), offset});
    lifter_.endWithJump({});
}

void BlockLifter::finishConditional(const Successors& successors) {
    const bool leaves = lifter_.flow().kind == Kind::LeaveIf;
    const std::size_t firstEdge = lifter_.region().edges.size();
    ir::BlockId exitBlock = block_;
    const auto target = [&](bool isInside, std::size_t edge, u16 offset) -> ir::BlockId {
        if (isInside) {
            pendingEdges_.push_back({edge, offset});
            return 0;
        }
        return ++exitBlock;
    };
    const ir::BlockId jump = target(successors.jumpIsInside, firstEdge, jumpTarget().value_or(0));
    const ir::BlockId next = target(successors.nextIsInside, firstEdge + 1, end_);
    lifter_.endWithBranch(lifter_.flow().condition, {jump, {}, successors.jumpIsRare || leaves},
                          {next, {}, successors.nextIsRare && !leaves});
    if (!successors.jumpIsInside) {
        lifter_.beginBlock();
        lifter_.endWithExit(targetAddress(), leaves ? ir::ExitKind::Leave : ir::ExitKind::Jump);
    }
    if (!successors.nextIsInside) {
        lifter_.beginBlock();
        lifter_.endWithExit(lifter_.codeAddress(end_), ir::ExitKind::Jump);
    }
}

void BlockLifter::finishCall(bool resumesInside) {
    lifter_.endWithCall(targetAddress(), block_ + 1, end_);
    lifter_.beginBlock();
    if (resumesInside) {
        jumpInside(end_);
    } else {
        lifter_.endWithExit(lifter_.codeAddress(end_), ir::ExitKind::Jump);
    }
}

void BlockLifter::finish(const Successors& successors) {
    const Lifter::Flow& flow = lifter_.flow();
    if (successors.jumpIsInside || successors.nextIsInside || !pendingEdges_.empty()) {
        runs_.push_back({begin_, block_});
    }
    // Every loop has a jump that does not go forward.
    if (successors.jumpIsInside && jumpTarget() <= lastInstruction_) {
        lifter_.region().insts[lastMark_].op = ir::Op::Checkpoint;
    }
    switch (flow.kind) {
        case Kind::Next:
            return successors.nextIsInside
                       ? jumpInside(end_)
                       : lifter_.endWithExit(lifter_.codeAddress(end_), ir::ExitKind::Jump);
        case Kind::Jump:
            return successors.jumpIsInside ? jumpInside(jumpTarget().value_or(0))
                                           : lifter_.endWithExit(targetAddress(), ir::ExitKind::Jump);
        case Kind::Branch:
        case Kind::LeaveIf: return finishConditional(successors);
        case Kind::Call: return finishCall(successors.nextIsInside);
        case Kind::Return: return lifter_.endWithExit(flow.target, ir::ExitKind::Return);
        case Kind::Leave: return lifter_.endWithExit(targetAddress(), ir::ExitKind::Leave);
        case Kind::Trap: return lifter_.endWithTrap(flow.trapCode, flow.target);
    }
}

void BlockLifter::resolveEdges() {
    std::ranges::sort(runs_, {}, &Run::offset);
    for (const PendingEdge& pending : pendingEdges_) {
        lifter_.region().edges[pending.edge].target =
            std::ranges::lower_bound(runs_, pending.offset, {}, &Run::offset)->block;
    }
}

BasicBlock liftBlock(const Cpu& cpu, const CodePage& page, u16 offset, ir::Region& region,
                     ir::ProgramWriter& writer) {
    BlockLifter lifter{cpu, page, region};
    lifter.liftRun(offset, ir::kPageSize);
    lifter.finish({});
    BasicBlock block{.program = writer.write(region)};
    lifter.describe(block);
    return block;
}

void liftOneInstruction(const Cpu& cpu, const CodePage& page, u16 offset, ir::Region& region) {
    BlockLifter lifter{cpu, page, region};
    lifter.liftRun(offset, offset + 1);
    lifter.finish({});
}

}  // namespace glassbox::emu
