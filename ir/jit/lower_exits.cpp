#include "ir/jit/lowering.h"
#include "ir/tlb_table.h"

namespace glassbox::ir::jit {

using namespace asmjit::x86;
using Area = Emitter::Area;

namespace {

constexpr u16 kXorRaxImmediate = 0x3548;

// Leaves the sign flag set if the budget has run out.
void chargeSteps(Lowering& l) { l.a.sub(kBudget, l.path.unchargedSteps); }

// Links are patched in later, so the exit first leads to a stub that tells the dispatcher which it is.
// A link that leaves its page holds only while the target maps, executably and in this mode, to the same
// frame.
void directExit(Lowering& l, i32 offset, bool isCall) {
    Emitter& a = l.a;
    const i32 pageDistance = offset & ~static_cast<i32>(kPageOffsetMask);
    const u32 unlinked = a.next(Area::Stubs);
    LinkSite link{0, 0, unlinked, static_cast<u16>(offset & kPageOffsetMask)};
    if (pageDistance != 0) {
        a.mov(rax, field(kCodePage));
        a.add(rax, pageDistance);
        a.mov(field(kCodePage), rax);
    }
    chargeSteps(l);
    Condition goesOn = Condition::kNS;
    if (pageDistance != 0) {
        a.jumpTo(Condition::kS, unlinked);
        l.runtime.emitCodeIndex();
        a.dw(kXorRaxImmediate);
        a.dd(0);
        link.pageId = a.here();
        a.cmp(rax, ptr(kTlb, rcx, 0, offsetof(TlbTable, code) + offsetof(TlbTable::CodeEntry, linkKey)));
        goesOn = Condition::kE;
    }
    if (isCall) {
        a.jumpTo(negateCond(goesOn), unlinked);
        link.jump = a.callTo(unlinked);
    } else {
        link.jump = a.jumpTo(goesOn, unlinked);
        a.jumpTo(unlinked);
    }
    const Emitter::Detour detour{a, Area::Stubs};
    a.mov(ecx, l.runtime.links.size());
    a.jumpTo(l.runtime.leaveUnlinked());
    l.runtime.links.add(link);
}

void loadTarget(Lowering& l, Value target) {
    const asmjit::Operand source = l.useOperand(target, 64);
    l.a.emit(asmjit::x86::Inst::kIdMov, rax, source);
}

void transfer(Lowering& l, Value target, bool isCall) {
    Emitter& a = l.a;
    const ir::Inst* direct = l.plan.deferredAs(target, Op::CodeAddress);
    if (direct == nullptr) {
        loadTarget(l, target);
    }
    if (isCall) {
        a.push(field(kCodePage, sizeof(u64)));
    }
    if (direct != nullptr) {
        return directExit(l, static_cast<i32>(direct->literal()), isCall);
    }
    chargeSteps(l);
    a.jumpTo(Condition::kS, l.runtime.leave(Stop::Jumped));
    l.runtime.emitLookup();
    isCall ? a.call(rcx) : a.jmp(rcx);
}

// The callee's return arrives here with its target in rax, which need not be the address after the call.
void checkReturn(Lowering& l, u16 resumeOffset) {
    Emitter& a = l.a;
    a.pop(rcx);
    a.mov(field(kCodePage), rcx);
    a.add(rcx, resumeOffset);
    a.cmp(rax, rcx);
    a.jumpTo(Condition::kNE, l.runtime.jumpIndirect());
}

void trap(Lowering& l, const ir::Inst& inst) {
    const Gp code = l.use(inst.args[0]);
    const Gp detail = l.use(inst.args[1]);
    l.a.mov(field(offsetof(Context, trapCode)), code);
    l.a.mov(field(offsetof(Context, trapDetail)), detail);
    l.a.mov(rax, field(kCodePage));
    l.a.add(rax, l.instructionOffset);
    chargeSteps(l);
    l.a.jumpTo(l.runtime.leave(Stop::Trapped));
}

}  // namespace

void lowerExit(Lowering& l, const ir::Inst& terminator) {
    const Value target = terminator.args[0];
    writeState(l, terminator.op == Op::Call ? l.region->edges[terminator.imm].writes : terminator.stateMap());
    if (terminator.op == Op::Trap) {
        trap(l, terminator);
    } else if (terminator.op == Op::Call) {
        transfer(l, target, true);
        checkReturn(l, terminator.aux);
    } else if (terminator.exitKind() == ExitKind::Jump) {
        transfer(l, target, false);
    } else {
        loadTarget(l, target);
        chargeSteps(l);
        if (terminator.exitKind() == ExitKind::Leave) {
            l.a.jumpTo(l.runtime.leave(Stop::Left));
        } else {
            l.a.jumpTo(Condition::kS, l.runtime.leave(Stop::Jumped));
            l.a.ret();
        }
    }
}

}  // namespace glassbox::ir::jit
