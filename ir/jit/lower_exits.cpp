#include "ir/jit/lowering.h"
#include "ir/page.h"

namespace glassbox::ir::jit {

using namespace asmjit::x86;
using Area = Emitter::Area;

namespace {

// Leaves the sign flag set if the budget has run out.
void chargeSteps(Lowering& l) { l.a.sub(kBudget, l.path.unchargedSteps); }

void loadTarget(Lowering& l, Value target) {
    if (const ir::Inst* direct = l.plan.deferredAs(target, Op::CodeAddress)) {
        l.a.mov(rax, codePage());
        l.a.add(rax, static_cast<i32>(direct->literal()));
    } else {
        const asmjit::Operand source = l.useOperand(target, 64);
        l.a.emit(asmjit::x86::Inst::kIdMov, rax, source);
    }
}

// A link may be patched while another thread runs through it, so its field must lie within an aligned word.
// The padding is prefixes that name CS, which mean nothing here.
void alignLink(Lowering& l, unsigned opcodeBytes) {
    constexpr u8 kCodeSegmentPrefix = 0x2e;
    while (l.runtime.hasLanes && (l.a.here() + opcodeBytes) % sizeof(u64) > sizeof(u32)) {
        l.a.db(kCodeSegmentPrefix);
    }
}

// Links are patched in later, so an exit first leads to a stub that tells the dispatcher which it is.
void addLink(Lowering& l, const LinkSite& link, u16 offset = 0) {
    const Emitter::Detour detour{l.a, Area::Stubs};
    if (!link.leavesPage) {
        l.a.mov(eax, offset);
    }
    l.a.mov(ecx, l.runtime.links.size());
    l.a.noteReference(Emitter::Reference::Kind::Link);
    l.a.jumpTo(l.runtime.leaveUnlinked(link.leavesPage));
    l.runtime.links.add(link);
}

void transferWithinPage(Lowering& l, u16 offset, bool isCall) {
    Emitter& a = l.a;
    const u32 unlinked = a.next(Area::Stubs);
    chargeSteps(l);
    u32 jump = 0;
    if (isCall) {
        a.jumpTo(Condition::kS, unlinked);
        a.push(codePage());
        alignLink(l, 1);
        jump = a.callTo(unlinked);
    } else {
        alignLink(l, 2);
        jump = a.jumpTo(Condition::kNS, unlinked);
        a.jumpTo(unlinked);
    }
    addLink(l, {jump, unlinked, false}, offset);
}

// The target's gate checks the budget, and sets the code page.
void transfer(Lowering& l, Value target, bool isCall) {
    Emitter& a = l.a;
    const ir::Inst* direct = l.plan.deferredAs(target, Op::CodeAddress);
    if (direct != nullptr && direct->literal() < kPageSize) {
        return transferWithinPage(l, direct->literal(), isCall);
    }
    loadTarget(l, target);
    chargeSteps(l);
    if (isCall) {
        a.push(rax);
    }
    if (direct != nullptr) {
        const u32 unlinked = a.next(Area::Stubs);
        alignLink(l, 1);
        return addLink(l, {isCall ? a.callTo(unlinked) : a.jumpTo(unlinked), unlinked, true});
    }
    l.runtime.emitGuess();
    if (isCall) {
        a.call(rcx);
    } else {
        a.jmp(rcx);
    }
}

// The callee's return arrives here with its target in rax, which need not be the address after the call.
void checkReturn(Lowering& l, i32 resumeOffset) {
    l.a.sub(rax, codePage());
    l.a.cmp(rax, resumeOffset);
    l.a.jumpTo(Condition::kNE, l.runtime.mispredictedReturn());
}

void trap(Lowering& l, const ir::Inst& inst) {
    const Gp code = l.use(inst.args[0]);
    const Gp detail = l.use(inst.args[1]);
    l.a.mov(field(offsetof(Context, trapCode)), code);
    l.a.mov(field(offsetof(Context, trapDetail)), detail);
    l.a.mov(rax, codePage());
    l.a.add(rax, l.instructionOffset);
    chargeSteps(l);
    l.a.jumpTo(l.runtime.leave(Stop::Trapped));
}

}  // namespace

Condition testCode(Lowering& l, const ir::Inst& isCode) {
    loadTarget(l, isCode.args[0]);
    l.runtime.emitPageCheck(isCode.imm, 0, rax);
    return Condition::kE;
}

void lowerExit(Lowering& l, const ir::Inst& terminator) {
    const Value target = terminator.args[0];
    writeState(l, terminator.op == Op::Call ? l.region->edges[terminator.imm].writes : terminator.stateMap());
    if (terminator.op == Op::Trap) {
        trap(l, terminator);
    } else if (terminator.op == Op::Call) {
        transfer(l, target, true);
        checkReturn(l, terminator.codeOffset());
    } else if (terminator.exitKind() == ExitKind::Jump) {
        transfer(l, target, false);
    } else {
        loadTarget(l, target);
        chargeSteps(l);
        if (terminator.exitKind() == ExitKind::Leave) {
            l.a.jumpTo(l.runtime.leave(Stop::Left));
        } else {
            l.a.jumpTo(Condition::kS, l.runtime.leave(Stop::Jumped));
            l.a.ret(sizeof(u64));
        }
    }
}

}  // namespace glassbox::ir::jit
