#include "emu/executor.h"

#include "emu/code/dispatcher.h"

namespace glassbox::emu {

bool hostSupportsJit() { return ir::Jit::hostIsSupported(); }

Executor::Executor(Bus& bus, const EngineOptions& options)
    : dispatcher_(std::make_unique<Dispatcher>(bus, options)) {}

Executor::~Executor() = default;

Executor::Outcome Executor::run(Cpu& cpu, u64 maxSteps) { return dispatcher_->run(cpu, maxSteps); }

void Executor::requestStop() { dispatcher_->requestStop(); }

void Executor::addBreakpoint(u64 physical) {
    std::vector<u64> breakpoints = dispatcher_->breakpoints();
    breakpoints.push_back(physical);
    dispatcher_->setBreakpoints(std::move(breakpoints));
}

void Executor::clearBreakpoints() { dispatcher_->setBreakpoints({}); }

void Executor::dropCaches() { dispatcher_->dropCaches(); }

const ExecutionStats& Executor::stats() const { return dispatcher_->stats(); }

}  // namespace glassbox::emu
