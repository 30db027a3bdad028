#include "emu/code/executor.h"

#include "emu/code/dispatcher.h"

namespace glassbox::emu {

bool hostSupportsJit() { return ir::Jit::hostIsSupported(); }

Executor::Executor(Bus& bus, const EngineOptions& options)
    : dispatcher_(std::make_unique<Dispatcher>(bus, options)) {}

Executor::~Executor() = default;

Executor::Outcome Executor::run(Cpu& cpu, u64 maxSteps) { return dispatcher_->run(cpu, maxSteps); }

void Executor::requestStop() { dispatcher_->requestStop(); }

void Executor::dropCaches() { dispatcher_->dropCaches(); }

void Executor::forgetPosition() { dispatcher_->forgetPosition(); }

void Executor::revokeWrites(std::span<const u32> frames) {
    for (const PageFrame frame : frames) {
        dispatcher_->tlb_.revokeWrites(frame);
    }
}

const ExecutionStats& Executor::stats() const { return dispatcher_->stats_; }

const EngineOptions& Executor::options() const { return dispatcher_->options_; }

void Executor::addBreakpoint(u64 address) {
    std::vector<u64> addresses = dispatcher_->breakpoints_.addresses();
    addresses.push_back(address);
    setBreakpoints(std::move(addresses));
}

// Pages are marked when they are fetched from.
void Executor::setBreakpoints(std::vector<u64> addresses) {
    if (addresses != dispatcher_->breakpoints_.addresses()) {
        dispatcher_->breakpoints_.setAddresses(std::move(addresses));
        dispatcher_->memory_.dropTranslations();
    }
}

void Executor::setStoppingEncodings(std::vector<std::vector<u8>> encodings) {
    dispatcher_->breakpoints_.setEncodings(std::move(encodings));
    dropCaches();
}

void Executor::setWatchpoints(std::vector<Watchpoint> watchpoints) {
    if (watchpoints != dispatcher_->memory_.watchpoints().all()) {
        dispatcher_->memory_.watchpoints().set(std::move(watchpoints));
        dispatcher_->memory_.dropTranslations();
    }
}

std::vector<WatchHit> Executor::takeWatchHits() { return dispatcher_->memory_.watchpoints().takeHits(); }

void Executor::passBreakpoint(const Cpu& cpu) { dispatcher_->passed_[cpu.index()] = {cpu.steps(), cpu.pc()}; }

void Executor::setStepsByOp(bool byOp) { dispatcher_->stepsByOp_ = byOp; }

bool Executor::stepsByOp() const { return dispatcher_->stepsByOp_; }

const ir::Stepper* Executor::stepper() const { return dispatcher_->stepper_.get(); }

void Executor::onLift(std::function<void(u64, const ir::Region&)> listener) {
    dispatcher_->liftListener_ = std::move(listener);
}

void Executor::onCompile(CompileListener listener) { dispatcher_->compileListener_ = std::move(listener); }

const BranchHistory& Executor::branches(const Cpu& cpu) const { return dispatcher_->branches_[cpu.index()]; }

CodePage* Executor::findCodePage(u64 ramOffset, u32 mode) const {
    return dispatcher_->code_.find(frameAt(ramOffset), mode);
}

}  // namespace glassbox::emu
