// Dispatcher: finding the code at pc, and the engine for it.

#include <utility>

#include "emu/code/block_lifter.h"
#include "emu/code/dispatcher.h"
#include "ir/checker.h"
#include "ir/interpreter/interpreter.h"

namespace glassbox::emu {

using ir::Activity;
using ir::kPageOffsetMask;
using ir::Stop;
using Span = ir::Meter::Span;

bool Executor::Dispatcher::isCold(const BasicBlock& block) const {
    return !block.isBreakpoint && (!jit_ || (!block.isCompiled && block.heat < options_.compileAfter));
}

// The block at pc, if it can be found quickly and needs nothing but interpreting.
BasicBlock* Executor::Dispatcher::findColdBlock() const {
    const std::optional<u32> pageId = pageIdInTlb();
    BasicBlock* block = pageId ? code_.recent(*pageId, cpu_->pc() & kPageOffsetMask) : nullptr;
    return block != nullptr && isCold(*block) ? block : nullptr;
}

std::optional<u32> Executor::Dispatcher::pageIdInTlb() const {
    const ir::Context& context = cpu_->context();
    const u64 address = context.pc & ~kPageOffsetMask;
    const ir::TlbTable::CodeEntry& entry = context.tlb->code[ir::TlbTable::codeIndex(address)];
    return entry.tag == (address | context.modeId) ? std::optional<u32>{entry.linkKey ^ address}
                                                   : std::nullopt;
}

// Null if the fetch faults.
CodePage* Executor::Dispatcher::findPage() {
    const ir::Context& context = cpu_->context();
    const u64 address = context.pc & ~kPageOffsetMask;
    ir::TlbTable::CodeEntry& entry = context.tlb->code[ir::TlbTable::codeIndex(address)];
    if ((entry.tag ^ address) >= ir::kPageSize || entry.tag == 0) {
        return fetchPage();
    }
    CodePage* page = &code_.page(entry.linkKey ^ address);
    if ((context.pc & lowMask(page->alignmentLog2)) != 0) {
        return fetchPage();
    }
    if (entry.tag != (address | context.modeId)) {  // The mapping holds in any mode.
        page = &pageInMode(page->frame);
        entry = entryFor(*page);
    }
    return page;
}

CodePage* Executor::Dispatcher::fetchPage() {
    ir::Context& context = cpu_->context();
    context.pc = cpu_->jumpDestination(context.pc);
    const std::optional<GuestMemory::Fetch> fetch = memory_.fetch(context.pc);
    if (!fetch) {
        return nullptr;
    }
    CodePage& page = pageInMode(fetch->frame);
    memory_.cacheFetch(context.pc & ~kPageOffsetMask, *fetch, entryFor(page));
    return &page;
}

CodePage& Executor::Dispatcher::pageInMode(PageFrame frame) {
    CodePage& page = code_.page(frame, mode_, cpu_->instructionAlignmentLog2());
    breakpoints_.mark(page, cpu_->pc(), code_);
    noteGrowth();
    return page;
}

ir::TlbTable::CodeEntry Executor::Dispatcher::entryFor(const CodePage& page) const {
    const u64 address = cpu_->pc() & ~kPageOffsetMask;
    return {address | cpu_->context().modeId, address ^ page.id, page.entryPoints,
            reinterpret_cast<u64>(page.bytes.data()) - address};
}

BasicBlock& Executor::Dispatcher::findBlock(CodePage& page, u16 offset) {
    if (BasicBlock* block = page.blockAt(offset)) {
        return *block;
    }

    const Span span{stats_.meter, Activity::Lifting};
    ++stats_.blocksLifted;
    const BasicBlock lifted = liftBlock(*cpu_, page, offset, scratch_, programWriter_);
    if (options_.verifyIr) {
        ir::verify(scratch_, "lifting");
    }
    if (liftListener_) {
        liftListener_((cpu_->pc() & ~kPageOffsetMask) | offset, scratch_);
    }

    BasicBlock& block = code_.add(page, lifted);
    noteGrowth();
    return block;
}

bool Executor::Dispatcher::stopsAtBreakpoint(const CodePage& page) {
    cpu_->settleSteps();
    const std::pair here{cpu_->steps(), cpu_->pc()};
    return breakpoints_.stopsAt(page, cpu_->pc()) && std::exchange(passed_, here) != here;
}

// Empty at a breakpoint.
std::optional<Stop> Executor::Dispatcher::runCode(CodePage& page, u16 offset) {
    constexpr i64 kReserve = ir::Jit::kMaxStepsBetweenChecks;
    ir::Context& context = cpu_->context();
    const bool nearDeadline = context.budget <= kReserve;
    if (page.entryAt(offset) == 0 || nearDeadline) {
        BasicBlock& block = findBlock(page, offset);
        if (block.isBreakpoint && stopsAtBreakpoint(page)) {
            return std::nullopt;
        }
        code_.noteRecent(block);
        if (!jit_) {
            return interpretFrom(block);
        }
        if (nearDeadline || block.isBreakpoint) {
            const u32 step = options_.compileAfter == 0 ? jit_->compileInstruction(*cpu_, page, offset) : 0;
            jit_->forgetLastExit();
            noteGrowth();
            return step == 0 ? interpret(block).stop : runGenerated(step, context.budget);
        }
        if (block.heat >= options_.compileAfter) {
            compile(page, block);
        }
        if (jit_->collect()) {
            noteGrowth();
        }
        if (!block.isCompiled) {
            return interpretFrom(block);
        }
    }
    jit_->linkLastExit(page, offset);
    return runGenerated(page.entryAt(offset), kReserve);
}

Stop Executor::Dispatcher::runGenerated(u32 code, i64 reserve) {
    ir::Context& context = cpu_->context();
    const u64 from = context.pc;
    const i64 countdown = context.stepCountdown();
    const Stop stop = jit_->run(context, code, reserve);
    if (countdown != context.stepCountdown()) {
        branches_.note(from, context.pc, countdown - context.stepCountdown());
    }
    if (countdown - context.stepCountdown() >= ir::Jit::kStepsPerEntry && stop == Stop::Jumped) {
        noteSample();
    }
    return stop;
}

// It only looks in the TLB, since a fetch could fault.
void Executor::Dispatcher::noteSample() {
    if (const std::optional<u32> pageId = pageIdInTlb()) {
        jit_->noteSample(*cpu_, code_.page(*pageId), cpu_->pc() & kPageOffsetMask);
    }
    jit_->collect();
    noteGrowth();
}

void Executor::Dispatcher::compile(CodePage& page, BasicBlock& block) {
    jit_->compile(*cpu_, page, block, [&](u16 offset) {
        return options_.compileAfter == 0 ? &findBlock(page, offset) : page.blockAt(offset);
    });
    noteGrowth();
}

void Executor::Dispatcher::noteGrowth() {
    isFull_ |= code_.isFull(jit_ ? jit_->bytesHeld() : 0) || (jit_ && jit_->isFull());
}

// The check that failed has just fetched from the next page, so this cannot fault.
void Executor::Dispatcher::refreshTail() {
    ir::Context& context = cpu_->context();
    CodePage& page = *findPage();
    memory_.access({(context.pc | kPageOffsetMask) + 1, sizeof page.tail, false, {.space = ir::Space::kCode}},
                   page.tail.data());
    code_.drop(page, kPageOffsetMask, ir::kPageSize);
    ++context.budget;  // The instruction has not begun.
}

Stop Executor::Dispatcher::replay() {
    ++stats_.replays;
    CodePage* page = findPage();  // A quiet access may have evicted its TLB entry, but not unmapped it.
    return interpret(findBlock(*page, cpu_->pc() & kPageOffsetMask)).stop;
}

Executor::Dispatcher::Interpreted Executor::Dispatcher::interpret(BasicBlock& block) {
    const Span span{stats_.meter, Activity::Interpreting};
    ir::Context& context = cpu_->context();
    const i64 countdown = context.stepCountdown();
    const u64 codePage = context.pc & ~kPageOffsetMask;
    const Stop stop = ir::interpret(block.program, context);
    stats_.interpretedSteps += countdown - context.stepCountdown();
    if (stop > Stop::Left || countdown - context.stepCountdown() < block.instructions) {
        return {stop};
    }
    if (context.pc - codePage != block.nextOffset) {
        branches_.note(codePage + block.lastInstruction, context.pc);
    }
    if (stop == Stop::Left) {
        return {stop};
    }
    if (context.pc - codePage == block.range.end && block.goesOn && !block.endsInCall) {
        ++block.timesWentOn;
        return {stop, &block.next};
    }
    ++block.timesJumped;
    return {stop, block.jumpTarget == context.pc - codePage ? &block.jump : nullptr};
}

// Goes on from block to block within the page, until one needs the dispatcher's attention.
Stop Executor::Dispatcher::interpretFrom(BasicBlock& first) {
    const ir::Context& context = cpu_->context();
    if (jit_) {
        jit_->forgetLastExit();
    }
    for (BasicBlock* block = &first;;) {
        ++block->heat;
        const auto [stop, successor] = interpret(*block);
        if (successor == nullptr || context.budget <= 0 || context.stopRequested || isFull_ ||
            block->pageId == 0) {
            return stop;
        }
        if (*successor == nullptr) {
            *successor = code_.page(block->pageId).blockAt(context.pc & kPageOffsetMask);
        }
        block = *successor;
        if (block == nullptr || !isCold(*block)) {
            return stop;
        }
    }
}

}  // namespace glassbox::emu
