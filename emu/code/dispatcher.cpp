// Dispatcher: steps, modes and exceptions.

#include "emu/code/dispatcher.h"

#include <utility>

#include "emu/code/block_lifter.h"
#include "emu/processor/exception_loop.h"

namespace glassbox::emu {

using ir::Activity;
using ir::kPageOffsetMask;
using ir::Stop;
using Span = ir::Meter::Span;
using Outcome = Executor::Outcome;

namespace {
// A CPU that has modes with a tag may have others whose instructions are aligned so.
constexpr unsigned kCoarsestAlignmentLog2 = 2;
}  // namespace

Executor::Dispatcher::Dispatcher(Bus& bus, const EngineOptions& options)
    : bus_(bus),
      options_(options),
      tlb_(bus.ram()),
      code_(options.codeCacheBytes, bus.ram(), tlb_, stats_,
            {[this](ir::Jit::Link link) { jit_->unlink(link); }, [this](u32 gate) { jit_->close(gate); }}),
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
    recentModes_ = {};
    isFull_ = false;
    if (jit_) {
        jit_->clear();
    }
}

void Executor::Dispatcher::forgetPosition() {
    memory_.forgetPosition();
    stepper_.reset();
    passed_ = {};
    stepOfSelfException_.reset();
    stopRequested_ = false;
    branches_ = {};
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
    if (cpu_->clock().now() >= cpu_->clock().nextDeadline() ||
        (cpu_->hasSiblings() && cpu_->mustOfferTurn())) {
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
        cpu.untagPc();
        cpu.setPc(cpu.jumpDestination(cpu.pc()));
    };
    std::optional<Outcome> outcome;
    if (stepper_) {
        if (mode_.hasTag()) {
            cpu.tagPc(false);
        }
        outcome = stepOps();
        settle();
    }
    while (!outcome && !(outcome = reasonToReturn(lastStep))) {
        const Nanoseconds deadline = std::min(cpu.clock().nextDeadline(), cpu.turnEnd());
        cpu.grantSteps(static_cast<i64>(std::min(lastStep - cpu.steps(), cpu.clock().stepsUntil(deadline))));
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

Executor::Dispatcher::KnownMode Executor::Dispatcher::learnMode(u32 wholeMode) {
    const CodeMode mode = CodeMode::of(*cpu_, wholeMode);
    // A mode's id shares a TLB tag with the page and with the bits that make an address misaligned.
    const unsigned shift = mode.hasTag() ? kCoarsestAlignmentLog2 : mode.alignmentLog2;
    if (isFull_ || (modeIds_.size() + 1) << shift >= ir::kPageSize) {
        recycle();
    }
    return {wholeMode, modeIds_.try_emplace(mode.mode, (modeIds_.size() + 1) << shift).first->second, mode};
}

void Executor::Dispatcher::enterMode() {
    constexpr u32 kGoldenRatio = 0x9e37'79b9;
    const u32 wholeMode = cpu_->mode();
    KnownMode& known = recentModes_[wholeMode * kGoldenRatio >> (32 - kRecentModesLog2)];
    if (known.whole != wholeMode || known.id == 0 || isFull_) {
        known = learnMode(wholeMode);
    }
    if (jit_ && known.code.alignmentLog2 != mode_.alignmentLog2) {
        jit_->setAlignment(known.code.alignmentLog2);
    }
    mode_ = known.code;
    if (mode_.hasTag()) {
        cpu_->tagPc((wholeMode & mode_.modeTag) != 0);
    }
    cpu_->context().modeId = known.id;
    memory_.attach(*cpu_);
}

// Generated code can pause or give up at an instruction that Lifter::changeMode() applies to.
bool Executor::Dispatcher::hasStoppedInPassingMode() const {
    return mode_.hasTag() && (cpu_->mode() & ~mode_.modeTag) != mode_.mode;
}

// Runs until the budget is spent, or the mode, the time or the interrupts may have changed.
std::optional<Outcome> Executor::Dispatcher::runInMode() {
    ir::Context& context = cpu_->context();
    if (jit_) {
        jit_->forgetLastExit();
    }
    std::optional<Stop> stop = Stop::Jumped;
    while (stop == Stop::Jumped && context.budget > 0 && !context.stopRequested && !isFull_) {
        const u32 gate = readyGate();
        stop = gate != 0 ? runGenerated(gate, kReserve) : interpretQuickly();
        if (!stop) {
            CodePage* page = findPage();
            if (page == nullptr) {
                --context.budget;
                return deliverException();
            }
            stop = runCode(*page, context.pc & kPageOffsetMask);
        }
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
    liftOneInstruction(*cpu_, *page, cpu_->context().pc & kPageOffsetMask, scratch_);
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
    const bool repeats = std::exchange(stepOfSelfException_, std::pair{cpu_->index(), cpu_->steps()}) ==
                         std::pair{cpu_->index(), cpu_->steps() - 1};
    return repeats ? std::optional{Outcome::ExceptionLoop} : std::nullopt;
}

}  // namespace glassbox::emu
