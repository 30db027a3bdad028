#include "emu/code/block_lifter.h"

#include <cstring>
#include <utility>

namespace glassbox::emu {

namespace {
// Ends a run of instructions that expand a great deal.
constexpr std::size_t kMaxOps = 2000;
// Offsets from a region's page must fit an i32, after a few jumps.
constexpr i64 kFarthestTarget = 1 << 28;
// The instructions that a passing change of key is expected to last.
constexpr unsigned kLongestKeyChange = 4;

u64 tellOfJump(ir::Context& context, u64 pointer, u64 /*unused*/, u64 /*unused*/) {
    Cpu& cpu = Cpu::running(context);
    JumpObserver* const observer = cpu.jumpObserver();
    const u64 origin = std::exchange(context.pc, cpu.jumpDestination(pointer));
    const bool mustStop = observer != nullptr && observer->noteJump(cpu.pc());
    context.pc = origin;
    return mustStop ? 1 : 0;
}

constexpr ir::Helper kTellOfJump{"tell_of_jump", tellOfJump, ir::SlotSet::all(), {}, false};

// None unless the instruction transfers control. One that only repeats itself does not.
ir::Value destinationOf(Lifter& lifter, unsigned length) {
    const Lifter::Flow& flow = lifter.flow();
    switch (flow.kind) {
        case FlowKind::Jump:
        case FlowKind::Call:
        case FlowKind::Return: return flow.target ? flow.target : lifter.codePointer(flow.delta);
        case FlowKind::Leave: return flow.target;
        case FlowKind::Branch:
            return flow.delta == 0 ? ir::Value{}
                                   : lifter.select(flow.condition, lifter.codePointer(flow.delta),
                                                   lifter.codePointer(length));
        default: return {};
    }
}

unsigned liftAndObserve(const Cpu& cpu, Lifter& lifter) {
    const unsigned length = cpu.lift(lifter);
    if (const ir::Value destination =
            cpu.jumpObserver() != nullptr ? destinationOf(lifter, length) : ir::Value{}) {
        lifter.leaveEarlyIf(lifter.icmp(ir::Predicate::Ne, lifter.callHelper(kTellOfJump, destination), 0),
                            destination);
    }
    return length;
}
}  // namespace

BlockLifter::BlockLifter(const Cpu& cpu, CodeKey key, ir::Region& region, Lifter::Purpose purpose)
    : lifter(region, key, cpu.hasSiblings(), purpose), cpu_(cpu) {
    region.reset(cpu.layout());
}

void BlockLifter::checkTail(unsigned bytes) {
    for (unsigned word = 0; word * sizeof(u64) < bytes; ++word) {
        const u64 mask = lowMask((bytes - word * sizeof(u64)) * 8);
        const ir::Value found = lifter.load(ir::I64, lifter.pageAddress(ir::kPageSize + word * sizeof(u64)),
                                            {.space = ir::Space::kCode});
        lifter.trapIf(lifter.icmp(ir::Predicate::Ne, lifter.bitAnd(found, mask), page_->tail[word] & mask),
                      kStaleTail);
    }
}

u32 BlockLifter::patchedBytesAhead() const {
    const unsigned start = page_->addressOf(end_);
    u32 bytes = 0;
    for (unsigned index = 0; index < Lifter::kLongestInstruction && start + index < ir::kPageSize; ++index) {
        bytes |= page_->isPatched(start + index) ? 1U << index : 0;
    }
    return bytes;
}

// The next page can be mapped anywhere, so an instruction that runs into it checks those bytes each time.
unsigned BlockLifter::liftInstruction() {
    std::span<const u8> code = page_->bytes.subspan(page_->addressOf(end_));
    const std::size_t inPage = code.size();
    std::array<u8, Lifter::kLongestInstruction + sizeof page_->tail> joined;
    if (inPage < Lifter::kLongestInstruction) {
        std::memcpy(std::ranges::copy(code, joined.data()).out, page_->tail.data(), sizeof page_->tail);
        code = {joined.data(), Lifter::kLongestInstruction};
    }
    const u32 patched = page_->patched != nullptr ? patchedBytesAhead() : 0;
    const Lifter::Bookmark start = lifter.bookmark();
    lifter.startInstruction(code, nextOffset(), patched);
    const unsigned length = liftAndObserve(cpu_, lifter);
    if (const bool needsGuard = lifter.needsGuard(start); needsGuard || length > inPage) {
        lifter.rewind(start);
        lifter.startInstruction(code, nextOffset(), patched);
        checkTail(length > inPage ? length - inPage : 0);
        if (needsGuard) {
            lifter.emitGuard();
        }
        liftAndObserve(cpu_, lifter);
    }
    reliesOnPatchedBytes_ |= lifter.reliesOnPatchedBytes(length);
    return length;
}

// A run stops a little early, rather than end in a passing key.
bool BlockLifter::hasRoom(std::size_t ops) const {
    const unsigned reserve = page_->hasPassingKeys && !changesKey() ? kLongestKeyChange : 0;
    return instructions_ + reserve < kMaxInstructions && ops < kMaxOps;
}

unsigned BlockLifter::liftRun(const CodeText& page, i32 distance, u16 begin, unsigned limit,
                              const CodePage* breakpoints) {
    const std::vector<ir::Inst>& insts = lifter.region().insts;
    const std::size_t firstOp = insts.size();
    page_ = &page;
    distance_ = distance;
    begin_ = end_ = begin;
    instructions_ = 0;
    reliesOnPatchedBytes_ = false;
    lifter.startRun(page.key, page.variantOf(begin));
    do {
        lastInstruction_ = end_;
        lastMark_ = insts.size();
        end_ += liftInstruction();
        ++instructions_;
    } while (lifter.flow().kind == FlowKind::Next && end_ < limit && hasRoom(insts.size() - firstOp) &&
             (breakpoints == nullptr || !breakpoints->isBreakpoint(end_)));
    if (changesKey()) {
        lifter.leaveForDestination(end_ - lastInstruction_);
    }
    return instructions_;
}

void BlockLifter::describe(BasicBlock& block) {
    using enum FlowKind;
    const Lifter::Flow& flow = lifter.flow();
    block.range = {begin_, std::min<u16>(end_, ir::kPageSize)};
    block.lastInstruction = lastInstruction_;
    block.nextOffset = end_;
    block.instructions = instructions_;
    block.reliesOnPatchedBytes = reliesOnPatchedBytes_;
    block.ops = lifter.region().insts.size();
    if (lifter.bypass()) {
        block.ending = changesKey() ? Leave : Branch;
        block.mayReturn = flow.kind == Return;
        return;
    }
    block.ending = flow.kind;
    const bool isDirect = (flow.kind == Jump || flow.kind == Branch || flow.kind == Call) && !flow.target;
    if (isDirect && std::abs(flow.delta) < kFarthestTarget &&
        (flow.delta & lowMask(page_->alignmentLog2)) == 0) {
        block.target = static_cast<i32>(lastInstruction_ + flow.delta);
    }
}

ir::Value BlockLifter::targetAddress() {
    const Lifter::Flow& flow = lifter.flow();
    if (flow.target) {
        return flow.target;
    }
    const bool leaves = flow.kind == FlowKind::Leave || flow.kind == FlowKind::LeaveIf;
    return leaves ? lifter.codeAddress(nextOffset()) : lifter.codePointer(flow.delta);
}

}  // namespace glassbox::emu
