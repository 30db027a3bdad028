#include "emu/code/dispatcher.h"

#include <utility>

#include "emu/code/block_lifter.h"
#include "emu/debug/exception_loop.h"
#include "ir/checker.h"
#include "ir/interpreter/interpreter.h"

namespace glassbox::emu {

using ir::Activity;
using ir::kPageOffsetMask;
using ir::Stop;
using Span = ir::Meter::Span;
using Outcome = Executor::Outcome;

namespace {
constexpr u64 kLongestGrant = u64{1} << 40;
}

Executor::Dispatcher::Dispatcher(Bus& bus, const EngineOptions& options)
    : bus_(bus),
      options_(options),
      tlb_(bus.ram()),
      code_(options.codeCacheBytes, bus.ram(), tlb_, stats_, [this](u32 link) { jit_->unlink(link); }),
      memory_(bus, tlb_, code_, stats_) {}

void Executor::Dispatcher::requestStop() {
    if (cpu_ != nullptr) {
        stopRequested_ = true;
        cpu_->context().stopRequested = true;
    }
}

void Executor::Dispatcher::dropCaches() {
    memory_.dropTranslations();
    code_.clear();
    modeIds_.clear();
    isFull_ = false;
    if (jit_) {
        jit_->clear();
    }
}

void Executor::Dispatcher::recycle() {
    ++stats_.cacheRecycles;
    dropCaches();
}

std::optional<Outcome> Executor::Dispatcher::reasonToReturn(u64 lastStep) {
    if (std::exchange(stopRequested_, false)) {
        return Outcome::Stopped;
    }
    if (memory_.watchpoints().hasHits()) {
        return Outcome::Breakpoint;
    }
    if (cpu_->steps() >= lastStep) {
        return Outcome::StepsDone;
    }
    if (cpu_->clock().now() >= cpu_->clock().nextDeadline()) {
        return Outcome::Deadline;
    }
    return cpu_->isIdle() ? std::optional{Outcome::Idle} : std::nullopt;
}

Outcome Executor::Dispatcher::run(Cpu& cpu, u64 maxSteps) {
    const Span span{stats_.meter, Activity::Dispatching};
    cpu_ = &cpu;
    ir::Context& context = cpu.context();
    const u64 lastStep = cpu.steps() + std::min(maxSteps, ~cpu.steps());

    if (options_.engine == Engine::Jit && !jit_) {
        jit_.emplace(cpu, code_, options_, stats_, compileListener_);
    }
    memory_.attach(cpu);  // Taking an interrupt may need memory.
    const auto settle = [&cpu] {
        cpu.settleSteps();
        cpu.setPc(cpu.jumpDestination(cpu.pc()));
    };
    std::optional<Outcome> outcome;
    if (stepper_) {
        outcome = stepOps();
        settle();
    }
    while (!outcome && !(outcome = reasonToReturn(lastStep))) {
        const u64 untilDeadline = (cpu.clock().nextDeadline() - cpu.clock().now()).count();
        cpu.grantSteps(static_cast<i64>(std::min({lastStep - cpu.steps(), untilDeadline, kLongestGrant})));
        context.stopRequested = false;
        if (cpu.takeInterrupt()) {
            --context.budget;
            ++stats_.interrupts;
        } else {
            enterMode();
            outcome = stepsByOp_ ? startStepping() : runInMode();
        }
        settle();
    }
    cpu_ = nullptr;
    return *outcome;
}

void Executor::Dispatcher::enterMode() {
    // A mode's id shares a TLB tag with the page and with the bits that make an address misaligned.
    const unsigned shift = cpu_->instructionAlignmentLog2();
    if (isFull_ || (modeIds_.size() + 1) << shift >= ir::kPageSize) {
        recycle();
    }
    mode_ = cpu_->mode();
    cpu_->context().modeId = modeIds_.try_emplace(mode_, (modeIds_.size() + 1) << shift).first->second;
    memory_.attach(*cpu_);
}

// Runs until the budget is spent, or the mode, the time or the interrupts may have changed.
std::optional<Outcome> Executor::Dispatcher::runInMode() {
    ir::Context& context = cpu_->context();
    if (jit_) {
        jit_->forgetLastExit();
    }
    std::optional<Stop> stop = Stop::Jumped;
    while (stop == Stop::Jumped && context.budget > 0 && !context.stopRequested && !isFull_) {
        CodePage* page = findPage();
        if (page == nullptr) {
            --context.budget;
            return deliverException();
        }
        stop = runCode(*page, context.pc & kPageOffsetMask);
        if (stop == Stop::Replay) {
            stop = replay();
        }
    }
    return stop ? conclude(*stop) : Outcome::Breakpoint;
}

std::optional<Outcome> Executor::Dispatcher::startStepping() {
    cpu_->grantSteps(1);
    const CodePage* page = findPage();
    if (page == nullptr) {
        --cpu_->context().budget;
        return deliverException();
    }
    liftOneInstruction(*cpu_, *page, cpu_->pc() & kPageOffsetMask, scratch_);
    stepper_ = std::make_unique<ir::Stepper>(scratch_);
    ++stats_.interpretedSteps;
    return stepOps();
}

std::optional<Outcome> Executor::Dispatcher::stepOps() {
    std::optional<Stop> stop;
    do {
        stop = stepper_->step(cpu_->context());
    } while (!stop && !stepsByOp_);
    if (!stop) {
        return Outcome::OpDone;
    }
    stepper_.reset();
    return conclude(*stop);
}

std::optional<Outcome> Executor::Dispatcher::conclude(Stop stop) {
    ir::Context& context = cpu_->context();
    if (stop == Stop::Trapped && context.trapCode == BlockLifter::kStaleTail) {
        refreshTail();
        return std::nullopt;
    }
    if (stop == Stop::Faulted && memory_.takeAbandonment()) {
        ++context.budget;
        return Outcome::Breakpoint;
    }
    if (stop == Stop::Trapped) {
        cpu_->trap(context.trapCode, context.trapDetail);
    }
    return stop == Stop::Trapped || stop == Stop::Faulted ? deliverException() : std::nullopt;
}

std::optional<Outcome> Executor::Dispatcher::deliverException() {
    ++stats_.exceptions;
    cpu_->settleSteps();
    const u64 from = cpu_->pc();
    cpu_->deliverException();
    if (cpu_->pc() != from) {
        return isInExceptionLoop(*cpu_, bus_) ? std::optional{Outcome::ExceptionLoop} : std::nullopt;
    }
    // The first time, entering the handler may have changed the mode enough to get past the instruction.
    const bool repeats = std::exchange(stepOfSelfException_, cpu_->steps()) == cpu_->steps() - 1;
    return repeats ? std::optional{Outcome::ExceptionLoop} : std::nullopt;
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
        if (!jit_) {
            return interpretFrom(page, block);
        }
        if (nearDeadline || block.isBreakpoint) {
            const u32 step = options_.compileAfter == 0 ? jit_->compileInstruction(*cpu_, page, offset) : 0;
            jit_->forgetLastExit();
            noteGrowth();
            return step == 0 ? interpret(block).stop : runGenerated(step, context.budget);
        }
        if (block.heat++ >= options_.compileAfter) {
            compile(page, block);
        }
        if (jit_->collect()) {
            noteGrowth();
        }
        if (!block.isCompiled) {
            jit_->forgetLastExit();
            return interpretFrom(page, block);
        }
    }
    jit_->linkLastExit(page, offset);
    return runGenerated(page.entryAt(offset), kReserve);
}

Stop Executor::Dispatcher::runGenerated(u32 code, i64 reserve) {
    ir::Context& context = cpu_->context();
    const u64 from = context.pc;
    const i64 budget = context.budget;
    const Stop stop = jit_->run(context, code, reserve);
    if (budget != context.budget) {
        branches_.note(from, context.pc, budget - context.budget);
    }
    if (budget - context.budget >= ir::Jit::kStepsPerEntry && stop == Stop::Jumped) {
        noteSample();
    }
    return stop;
}

// It only looks in the TLB, since a fetch could fault.
void Executor::Dispatcher::noteSample() {
    const ir::Context& context = cpu_->context();
    const u64 address = context.pc & ~kPageOffsetMask;
    const ir::TlbTable::CodeEntry& entry = context.tlb->code[ir::TlbTable::codeIndex(address)];
    if (entry.tag == (address | context.modeId)) {
        jit_->noteSample(*cpu_, code_.page(entry.linkKey ^ address), context.pc & kPageOffsetMask);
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
    const i64 budget = context.budget;
    const u64 codePage = context.pc & ~kPageOffsetMask;
    const Stop stop = ir::interpret(block.program, context);
    stats_.interpretedSteps += budget - context.budget;
    if (stop > Stop::Left || budget - context.budget < block.instructions) {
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
Stop Executor::Dispatcher::interpretFrom(CodePage& page, BasicBlock& first) {
    const ir::Context& context = cpu_->context();
    for (BasicBlock* block = &first;; ++block->heat) {
        const auto [stop, successor] = interpret(*block);
        if (successor == nullptr || context.budget <= 0 || context.stopRequested || isFull_) {
            return stop;
        }
        if (*successor == nullptr) {
            *successor = page.blockAt(context.pc & kPageOffsetMask);
        }
        block = *successor;
        if (block == nullptr || block->isBreakpoint ||
            (jit_ && (block->isCompiled || block->heat >= options_.compileAfter))) {
            return stop;
        }
    }
}

}  // namespace glassbox::emu
