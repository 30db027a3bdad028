#include "emu/code/executor.h"

#include <limits>

#include "emu/code/runner.h"

namespace glassbox::emu {

Executor::Executor(Bus& bus, const EngineOptions& options)
    : probes_(watchpoints_,
              {.dropMappings = [this] { mappings_->dropAll(); }, .dropAll = [this] { dropCaches(); }}),
      mappings_(std::make_unique<MappingCache>(bus)),
      code_(std::make_unique<CodeStore>(bus.ram(), *mappings_, options, stats_, probes_)),
      memory_(std::make_unique<SharedMemory>(bus, *mappings_, code_->cache(), watchpoints_)) {}

Executor::~Executor() = default;

Runner& Executor::runnerOf(Cpu& cpu) {
    std::unique_ptr<Runner>& runner = runners_[cpu.index()];
    if (!runner) {
        runner = std::make_unique<Runner>(cpu, *memory_, *code_, stats_, probes_);
    }
    return *runner;
}

Executor::Outcome Executor::run(Cpu& cpu, u64 maxSteps) {
    running_ = &runnerOf(cpu);
    const Outcome outcome = running_->run(maxSteps);
    running_ = nullptr;
    return outcome;
}

Executor::Outcome Executor::rehearse(Cpu& cpu, u64 maxSteps) {
    runnerOf(cpu).profileFor(std::numeric_limits<i64>::max());
    const Outcome outcome = run(cpu, maxSteps);
    runnerOf(cpu).profileFor(0);
    return outcome;
}

void Executor::requestStop() {
    if (running_ != nullptr) {
        running_->requestStop();
    }
}

void Executor::dropCaches() { code_->clear(); }

void Executor::forgetPosition() {
    mappings_->dropAll();
    probes_.forgetPosition();
    for (const std::unique_ptr<Runner>& runner : runners_) {
        if (runner) {
            runner->forgetPosition();
        }
    }
}

void Executor::revokeWrites(std::span<const PageFrame> frames) {
    for (const PageFrame frame : frames) {
        mappings_->tlb().revokeWrites(frame);
    }
}

}  // namespace glassbox::emu
