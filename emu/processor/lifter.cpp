#include "emu/processor/lifter.h"

#include "emu/processor/cpu.h"

namespace glassbox::emu {

namespace {

u64 yield(ir::Context& context, u64, u64, u64) { return Cpu::running(context).yieldTurn() ? 1 : 0; }

u64 doNothing(ir::Context&, u64, u64, u64) { return 0; }

constexpr ir::Helper kYield{"yield", yield, {}, {}, false, true};
constexpr ir::Helper kGuard{"take_floor", doNothing, {}, {}};

}  // namespace

ir::Value Lifter::loadIfPatched(unsigned start, ir::Type type) {
    const u32 bytes = lowMask(type.bytes()) << start;
    if ((patchedBytes_ & bytes) == 0 || offsetInPage() + start + type.bytes() > ir::kPageSize) {
        return {};
    }
    loadedBytes_ |= bytes;
    return load(type, address(start), {.space = ir::Space::kCode});
}

void Lifter::leaveEarlyIf(ir::Value condition, ir::Value target) {
    const ir::BlockId leaving = region().blockCount();
    endWithBranch(condition, {leaving}, {static_cast<ir::BlockId>(leaving + 1)});
    beginBlock();
    endWithExit(target, ir::ExitKind::Leave);
    beginBlock();
}

void Lifter::yieldTurn() {
    if (hasSiblings_) {
        leaveIf(icmp(ir::Predicate::Ne, callHelper(kYield), 0));
    }
}

bool Lifter::needsGuard(Bookmark start) {
    if (!hasSiblings_) {
        return false;
    }
    bool hasChanged = false, isGuarded = false;
    for (const ir::Inst& inst : std::span{region().insts}.subspan(start.insts)) {
        const ir::Helper* helper = inst.op == ir::Op::CallHelper ? region().helpers[inst.aux] : nullptr;
        if (helper != nullptr && !helper->isLocal && !isGuarded) {
            if (hasChanged || !helper->mayFault) {
                return true;
            }
            isGuarded = region().blocks.size() == start.blocks;  // Otherwise it may be passed by.
        }
        hasChanged |= helper != nullptr ? helper->isLocal : ir::info(inst.op).has(ir::kChanges);
    }
    return flow_.kind == FlowKind::Trap && hasChanged && !isGuarded;
}

void Lifter::emitGuard() { callHelper(kGuard); }

void Lifter::leaveForDestination(unsigned length) {
    if (flow_.kind == FlowKind::Trap) {
        return;
    }
    if (flow_.target) {
        return leave(flow_.target);
    }
    const ir::Value next = codePointer(length);
    switch (flow_.kind) {
        case FlowKind::Jump:
        case FlowKind::Call: return leave(codePointer(flow_.delta));
        case FlowKind::Branch: return leave(select(flow_.condition, codePointer(flow_.delta), next));
        default: return leave(next);
    }
}

u32 Lifter::skipUnless(ir::Value condition, bool isRare) {
    endWithBranch(condition, {.block = region().blockCount(), .rare = isRare}, {});
    beginBlock();
    return region().edges.size() - 1;
}

void Lifter::endSkip(u32 skip) {
    endWithJump({region().blockCount()});
    const ir::BlockId merge = beginBlock();
    region().edges[skip].target = merge;
}

void Lifter::rewind(Bookmark bookmark) {
    region().insts.resize(bookmark.insts);
    region().blocks.resize(bookmark.blocks);
    region().blocks.back().end = bookmark.insts;
    region().edges.resize(bookmark.edges);
    nextKey_ = key_;
    flow_ = {};
    bypass_.reset();
}

}  // namespace glassbox::emu
